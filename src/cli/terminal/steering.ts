// Tells a person what became of the text that they added to a turn.

import type { HqClient } from '../../controller/client/index.ts';
import { LIMITS } from '../../controller/contracts/limits.ts';
import { isSteeringUnread } from '../../controller/contracts/threads/receipt-state.ts';
import type { IReceiptSummary } from '../../controller/contracts/threads/receipts.ts';

export interface IUndeliveredSteering {
  actionId: string;
  /** The text that was added. Null once it has been pruned. */
  text: string | null;
}

/** The `steer` actions among a thread's latest page of actions, oldest first. */
async function steeringOf(hq: HqClient, threadId: string): Promise<IReceiptSummary[]> {
  const { data } = (await hq.request({ kind: 'actions', threadId, limit: LIMITS.pageSize })).result;
  return data.filter(({ commandKind }) => commandKind === 'steer').reverse();
}

/** The texts that were added to a turn and dropped, because the turn stopped before the model read them. */
export async function undeliveredSteering(
  hq: HqClient,
  threadId: string,
  turnId: string | null,
): Promise<IUndeliveredSteering[]> {
  const dropped = (await steeringOf(hq, threadId)).filter(
    (each) => each.turnId === turnId && each.delivery === 'failed',
  );
  const read = async ({ id: actionId }: IReceiptSummary): Promise<IUndeliveredSteering> => ({
    actionId,
    text: (await hq.request({ kind: 'action-receipt', actionId })).result.queuedInput?.text ?? null,
  });
  return Promise.all(dropped.map(read));
}

/**
 * Calls `interrupt`, and gives the steering that it dropped. If any was unread, it waits for the turn to end to find
 * out.
 */
export async function steeringDroppedBy(
  hq: HqClient,
  threadId: string,
  interrupt: () => Promise<void>,
): Promise<IUndeliveredSteering[]> {
  const unread = (await steeringOf(hq, threadId)).find(isSteeringUnread);
  await interrupt();
  if (!unread) return [];
  if (unread.relatedActionId)
    await hq.request({ kind: 'action-wait', actionId: unread.relatedActionId, until: 'settled' });
  return undeliveredSteering(hq, threadId, unread.turnId);
}

export function describeUndelivered({ actionId, text }: IUndeliveredSteering): string {
  return `Not delivered, since the turn stopped before the model had read it: ${text ?? `action ${actionId}`}`;
}

export function describeSteering(receipt: IReceiptSummary): string {
  return isSteeringUnread(receipt)
    ? `The text is waiting for the model to read it, and is dropped if the turn is stopped first. To check: jg-agent-hq action-receipt --action-id ${receipt.id}\n`
    : 'The text was added to the turn.';
}
