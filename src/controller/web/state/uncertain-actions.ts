// Tracks which failed or uncertain actions the person has dismissed.

import { signal } from '@preact/signals';
import { isReceiptUncertain } from '../../contracts/threads/receipt-state.ts';
import type { IReceiptSummary } from '../../contracts/threads/receipts.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { connection } from './connection.ts';

const keyOf = (id: string): string => `hq-dismissed ${id}`;

/** The IDs that were dismissed in this tab. Storage has them too, but only a signal can update a component. */
const dismissedHere = signal<readonly string[]>([]);

export function isDismissed({ id }: IReceiptSummary): boolean {
  return dismissedHere.value.includes(id) || localStorage.getItem(keyOf(id)) !== null;
}

export function dismiss({ id }: IReceiptSummary): void {
  localStorage.setItem(keyOf(id), '1');
  dismissedHere.value = [...dismissedHere.value, id];
  connection.notify('sessions');
}

/**
 * Whether an action's outcome is unknown and the person has not dismissed it. A turn whose end was never seen stops
 * counting once a later turn starts.
 */
export function needsReview(receipt: IReceiptSummary, { lastTurnId, activeActionId }: IManagedThread): boolean {
  const isOvertaken = receipt.completion === 'unknown' && (activeActionId !== null || lastTurnId !== receipt.turnId);
  return isReceiptUncertain(receipt) && !isOvertaken && !isDismissed(receipt);
}
