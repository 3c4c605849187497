import type { IActionCommandKind } from './actions.ts';
import type { IReceiptSummary } from './receipts.ts';

type IReceiptState = Pick<IReceiptSummary, 'commandKind' | 'delivery' | 'completion'> &
  Partial<Pick<IReceiptSummary, 'controlState'>>;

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

/**
 * Whether an action has gone as far as it will by itself, so that there is nothing more to wait for.
 *
 * @example
 * while (!isReceiptSettled(receipt))
 *   receipt = (await hq.request({ kind: 'action-wait', actionId: receipt.id, until: 'settled' })).result;
 */
export function isReceiptSettled({ commandKind, delivery, completion }: IReceiptState): boolean {
  if (delivery === 'acknowledged') return completion !== null || !hasCompletion(commandKind);
  return delivery !== 'queued' && delivery !== 'submitted';
}

/** Whether a receipt is for steering that the agent has accepted, and has yet to give to its model. */
export function isSteeringUnread({ commandKind, delivery, controlState }: IReceiptState): boolean {
  return commandKind === 'steer' && delivery === 'acknowledged' && controlState === 'accepted';
}

/** Whether the action's outcome is unknown. A late answer or the CLI's history may still reveal it. */
export function isReceiptUncertain({ delivery, completion }: IReceiptState): boolean {
  return delivery === 'uncertain' || completion === 'unknown';
}

/**
 * Whether a receipt will never change again. A settled one still may, if its outcome is uncertain.
 *
 * @example
 * if (isReceiptFinal(receipt)) cache.set(receipt.id, receipt);
 */
export function isReceiptFinal(receipt: IReceiptState): boolean {
  return isReceiptSettled(receipt) && !isReceiptUncertain(receipt) && !isSteeringUnread(receipt);
}

/** Whether a person has to look at an action whose outcome is unknown. A lost turn stops counting once a later one starts. */
export function needsReview(
  receipt: IReceiptSummary,
  { lastTurnId, activeActionId }: { lastTurnId: string | null; activeActionId: string | null },
): boolean {
  const isOvertaken = receipt.completion === 'unknown' && (activeActionId !== null || lastTurnId !== receipt.turnId);
  return isReceiptUncertain(receipt) && !isOvertaken;
}
