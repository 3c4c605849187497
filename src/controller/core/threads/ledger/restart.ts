import { HqError } from '../../../../shared/base/errors.ts';
import { isInsideAny } from '../../../../shared/node/files.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IReceiptSummary } from '../../../contracts/threads/receipts.ts';
import { journalHead, workspacesInJournal } from '../../events/journal.ts';
import { allRecords } from '../../store/records.ts';
import { hideThreads } from '../../store/visibility.ts';
import { endSession } from './lifecycle.ts';
import { changeReceipt, setQueuePaused } from './receipts.ts';
import { listWorkspaces, threadIdsInWorkspace } from './thread-queries.ts';
import { type IThreadRecord, OPEN_STATES, saveThread, threadsIn } from './threads.ts';

export interface IRunStart {
  allowedRoots: readonly string[];
  /** Whether every process that earlier controllers recorded is known to have ended. */
  areProcessesGone: boolean;
}

function hideOutsideRoots(db: IDatabase, allowedRoots: readonly string[]): void {
  const isOutside = (path: string): boolean => !isInsideAny(allowedRoots, path);
  const ids = listWorkspaces(db)
    .filter(isOutside)
    .flatMap((path) => threadIdsInWorkspace(db, path));
  hideThreads(db, [...ids, ...workspacesInJournal(db).filter(isOutside)]);
}

const CUT_OFF = new HqError(
  'JG_AGENT_HQ_RUNTIME_NOT_RUNNING',
  'The controller stopped while this was under way. Nothing was sent again; check what the agent did before you repeat it.',
).toJSON();

/**
 * The last operation before a controller stops. It marks unfinished calls that belong to no session, such as a sign-in,
 * as uncertain, and unlocks every thread.
 */
export function endRun(db: IDatabase): void {
  const sql =
    "SELECT record FROM hq_action INDEXED BY hq_action_unfinished WHERE stage != 'final' AND stage IN ('submitted', 'running')";
  for (const receipt of allRecords<IReceiptSummary>(db, sql))
    changeReceipt(db, receipt, { kind: 'lose', failure: CUT_OFF });
  for (const thread of allRecords<IThreadRecord>(db, 'SELECT record FROM hq_thread WHERE held_by IS NOT NULL'))
    saveThread(db, { ...thread, heldBy: null }, 'released');
}

/**
 * The first operation after a controller starts. It settles the actions that the previous controller left under way,
 * and returns the journal's newest sequence number.
 */
export function beginRun(db: IDatabase, { allowedRoots, areProcessesGone }: IRunStart): number {
  hideOutsideRoots(db, allowedRoots);
  for (const thread of threadsIn(db, [...OPEN_STATES, 'closing', 'uncertain'])) {
    endSession(db, thread, areProcessesGone && !thread.internal.outlivesRuntime, CUT_OFF);
    saveThread(db, thread, 'restart');
  }
  endRun(db);
  const head = journalHead(db);
  db.exec(`CREATE TEMP TABLE hq_run AS SELECT ${head} AS head`);
  return head;
}

/** The first step of a shutdown: after it, no turn's end starts another. */
export function pauseAllQueues(db: IDatabase): void {
  for (const { id } of threadsIn(db, OPEN_STATES)) setQueuePaused(db, id, true);
}

/** Whether stopping now would cut anything short: a turn, a request, a sign-in or background work. */
export function hasWork(db: IDatabase): boolean {
  const isCalling = db.get(
    "SELECT 1 FROM hq_action INDEXED BY hq_action_unfinished WHERE stage != 'final' AND stage IN ('submitted', 'running')",
  );
  return (
    Boolean(isCalling) ||
    threadsIn(db, [...OPEN_STATES, 'closing']).some(
      ({ state, hasBackgroundWork }) => state !== 'idle' || hasBackgroundWork,
    )
  );
}

const RESTORED = new HqError(
  'JG_AGENT_HQ_RUNTIME_NOT_RUNNING',
  'This state root was restored from a snapshot, or has lost its latest records, so the thread may have gone on since. Check what the agent did.',
).toJSON();

/**
 * Marks every thread of a restored database as uncertain. Another controller may have used even a closed thread's
 * session since, so a person must recover each.
 */
export function restoreLedger(db: IDatabase): void {
  for (const thread of threadsIn(db, [...OPEN_STATES, 'closing', 'uncertain', 'closed'])) {
    thread.restoredAsOf ??= thread.updatedAt;
    endSession(db, thread, thread.isArchived, RESTORED);
    if (!thread.isArchived) Object.assign(thread, { failure: RESTORED }).internal.outlivesRuntime = true;
    saveThread(db, thread, 'restored');
  }
  endRun(db);
}
