import { isReceiptUncertain } from '../../contracts/threads/receipt-state.ts';
import type { IReceiptSummary } from '../../contracts/threads/receipts.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { connection } from './connection.ts';

const keyOf = (id: string): string => `hq-dismissed ${id}`;

export function isDismissed({ id }: IReceiptSummary): boolean {
  return localStorage.getItem(keyOf(id)) !== null;
}

export function dismiss({ id }: IReceiptSummary): void {
  localStorage.setItem(keyOf(id), '1');
  connection.notify('sessions');
}

/** Whether nobody knows what became of it, and a person has yet to deal with that. A later turn settles a lost one. */
export function isOpenDoubt(receipt: IReceiptSummary, { lastTurnId, activeActionId }: IManagedThread): boolean {
  const isOvertaken = receipt.completion === 'unknown' && (activeActionId !== null || lastTurnId !== receipt.turnId);
  return isReceiptUncertain(receipt) && !isOvertaken && !isDismissed(receipt);
}
