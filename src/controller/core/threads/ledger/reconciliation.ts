import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { startsTurn } from '../../../contracts/threads/receipt-state.ts';
import type { IReceiptSummary } from '../../../contracts/threads/receipts.ts';
import type { IInputQuery } from '../../../providers/port-history.ts';
import { appendEvent } from '../../events/journal.ts';
import { allRecords } from '../../store/records.ts';
import { IS_VISIBLE } from '../../store/visibility.ts';
import type { IExpectation } from '../turn-result.ts';
import type { IEvidenceOf } from './evidence-types.ts';
import { changeReceipt, readBody, receiptsAt, requireReceipt, saveBody } from './receipts.ts';
import { findThreadBySession, type IThreadRecord, requireThread, workingDirectoryOf } from './threads.ts';

/** An uncertain input, whose outcome its CLI's history may reveal. */
export interface IUnresolvedInput {
  threadId: string;
  provider: string;
  nativeId: string;
  workspaceRoot: string;
  query: IInputQuery;
  expected: IExpectation;
  /** Whether we asked for its turn to stop. */
  wasInterrupted: boolean;
  /** Whether the session's processes are known to have ended, so that its history will not grow. */
  isStopped: boolean;
}

function describe(db: IDatabase, thread: IThreadRecord, receipt: IReceiptSummary): IUnresolvedInput[] {
  const { id, commandKind, turnId, createdAt } = receipt;
  const { id: threadId, provider, nativeId } = thread;
  const isSteering = commandKind === 'steer';
  const isInput = startsTurn(commandKind) || isSteering;
  // An input that a live session is running is left out, since that session will report on it.
  if (!nativeId || !isInput || thread.activeActionId === id || readBody(db, id, 'looked-up')) return [];
  const related = allRecords<IReceiptSummary>(
    db,
    `SELECT record FROM hq_action WHERE thread_id = ? AND position > (SELECT position FROM hq_action WHERE id = ?)
     AND json_extract(record, '$.relatedActionId') = ? ORDER BY position`,
    threadId,
    id,
    id,
  );
  const steerIds = related.filter((each) => each.commandKind === 'steer').map((each) => each.id);
  const schema = readBody(db, id, 'sent')?.outputSchema ?? thread.settings.outputSchema;
  return [
    {
      threadId,
      provider,
      nativeId,
      workspaceRoot: workingDirectoryOf(thread),
      query: { inputId: id, turnId, isSteering, steerIds, notBefore: createdAt },
      expected: commandKind === 'thread-compact' ? 'compaction' : schema,
      wasInterrupted: related.some((each) => each.commandKind === 'interrupt'),
      isStopped: thread.state === 'closed',
    },
  ];
}

function threadsWithDoubts(db: IDatabase): IThreadRecord[] {
  return db
    .all<{ id: string }>(
      `SELECT DISTINCT thread_id AS id FROM hq_action INDEXED BY hq_action_unfinished
       WHERE stage != 'final' AND stage IN ('uncertain', 'unknown') AND thread_id IS NOT NULL AND ${IS_VISIBLE}`,
    )
    .map(({ id }) => requireThread(db, id));
}

/** The uncertain inputs of one session, or of all sessions. */
export function listUnresolved(
  db: IDatabase,
  session: { provider: string; nativeId: string } | undefined,
): IUnresolvedInput[] {
  const threads = session
    ? [findThreadBySession(db, session.provider, session.nativeId) ?? []].flat()
    : threadsWithDoubts(db);
  return threads.flatMap((thread) =>
    [...receiptsAt(db, thread.id, 'uncertain'), ...receiptsAt(db, thread.id, 'unknown')].flatMap((receipt) =>
      describe(db, thread, receipt),
    ),
  );
}

/**
 * Records what history says of an uncertain input. Finding it proves that it arrived. Not finding it proves nothing,
 * and changes no receipt.
 */
export function historyRead(db: IDatabase, thread: IThreadRecord, evidence: IEvidenceOf<'history-read'>): void {
  const { actionId, turnId, outcome, isStopped } = evidence;
  const receipt = requireReceipt(db, actionId);
  if (isStopped && !readBody(db, actionId, 'looked-up')) saveBody(db, actionId, 'looked-up', true);
  if (turnId === null) return;
  if (receipt.commandKind === 'steer') return void changeReceipt(db, receipt, { kind: 'read' });
  if (!outcome) {
    const confirmed = changeReceipt(db, receipt, { kind: 'acknowledge', turnId });
    if (confirmed) changeReceipt(db, confirmed, { kind: 'lose', failure: receipt.failure });
    return;
  }
  const { result, failure } = outcome;
  if (!changeReceipt(db, receipt, { kind: 'complete', turnId, completion: result.state, failure })) return;
  saveBody(db, actionId, 'result', result);
  appendEvent(db, { type: 'turn-completed', threadId: thread.id, actionId, turnId, state: result.state });
  thread.lastTurnId ??= turnId;
  thread.internal.hasHistory ||= result.state === 'completed';
}
