// Tracks a `steer` from the moment the agent accepts it until its model reads it. An agent drops unread steering when
// its turn stops.
import { HqError } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { isSteeringUnread } from '../../../contracts/threads/receipt-state.ts';
import type { ITurnState } from '../../../contracts/threads/receipts.ts';
import type { IEvidenceOf } from './evidence-types.ts';
import { inputOfActiveTurn } from './lifecycle.ts';
import { changeReceipt, findReceipt, receiptsAt } from './receipts.ts';
import type { IThreadRecord } from './threads.ts';

const NOT_DELIVERED = new HqError(
  'JG_AGENT_HQ_TURN_STOPPED',
  'The turn was stopped before the model had read this text, so it was not delivered. Send it as a new input.',
  { reason: 'not-delivered' },
).toJSON();

export function steeringProgressed(
  db: IDatabase,
  thread: IThreadRecord,
  { actionId, state }: IEvidenceOf<'steering'>,
): void {
  const receipt = findReceipt(db, actionId);
  if (receipt?.commandKind !== 'steer' || receipt.threadId !== thread.id) return;
  const isTurnRunning =
    thread.activeTurnId === receipt.turnId || inputOfActiveTurn(db, thread, receipt.turnId)?.turnId === receipt.turnId;
  const nativeId = thread.nativeId ?? undefined;
  if (state === 'read') changeReceipt(db, receipt, { kind: 'read' });
  else if (isTurnRunning) changeReceipt(db, receipt, { kind: 'acknowledge', controlState: 'accepted', nativeId });
  else changeReceipt(db, receipt, { kind: 'reject', failure: NOT_DELIVERED });
}

/**
 * Settles the steering that was not yet confirmed as read when its turn ended. It counts as read if the turn completed,
 * since a provider reports that only once the steering has been read, and otherwise as not delivered.
 */
export function settleSteering(db: IDatabase, threadId: string, turnId: string, state: ITurnState): void {
  for (const receipt of receiptsAt(db, threadId, 'running').filter(isSteeringUnread)) {
    if (receipt.turnId !== turnId) continue;
    changeReceipt(db, receipt, state === 'completed' ? { kind: 'read' } : { kind: 'drop', failure: NOT_DELIVERED });
  }
}
