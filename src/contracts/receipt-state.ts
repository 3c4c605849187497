import type { IActionCommandKind } from './actions.ts';
import type { IReceiptSummary } from './receipts.ts';

type IReceiptState = Pick<IReceiptSummary, 'commandKind' | 'delivery' | 'completion'>;

export function startsTurn(kind: IActionCommandKind): boolean {
  return kind === 'message' || kind === 'queue' || kind === 'thread-compact';
}

export function startsLogin(kind: IActionCommandKind): boolean {
  return kind === 'account-login' || kind === 'mcp-login';
}

/** Whether a command's receipt goes on, past acknowledgement, to a completion. */
export function hasCompletion(kind: IActionCommandKind): boolean {
  return startsTurn(kind) || startsLogin(kind);
}

/** Whether there is nothing more to wait for. */
export function isReceiptSettled({ commandKind, delivery, completion }: IReceiptState): boolean {
  if (delivery === 'acknowledged') return completion !== null || !hasCompletion(commandKind);
  return delivery !== 'queued' && delivery !== 'submitted';
}

/** Whether the receipt will never change again. Exact evidence may still resolve `uncertain` and `unknown`. */
export function isReceiptFinal(receipt: IReceiptState): boolean {
  return isReceiptSettled(receipt) && receipt.delivery !== 'uncertain' && receipt.completion !== 'unknown';
}
