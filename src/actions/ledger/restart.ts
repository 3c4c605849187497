import { HqError } from '../../contracts/errors.ts';
import { journalHead } from '../../events/journal.ts';
import { isInside } from '../../platform/files.ts';
import type { IDatabase } from '../../platform/sqlite.ts';
import { hideThreads } from '../../store/visibility.ts';
import { endSession } from './lifecycle.ts';
import { setQueuePaused } from './receipts.ts';
import { OPEN_STATES, saveThread, threadsIn } from './threads.ts';

export interface IRunStart {
  allowedRoots: readonly string[];
  /** Whether every process that earlier controllers recorded is proved gone. */
  areProcessesGone: boolean;
}

function hideOutsideRoots(db: IDatabase, allowedRoots: readonly string[]): void {
  const ids = db
    .all<{ path: string }>('SELECT DISTINCT workspace_root AS path FROM hq_thread')
    .filter(({ path }) => !allowedRoots.some((root) => isInside(root, path)))
    .flatMap(({ path }) =>
      db.all<{ id: string }>('SELECT thread_id AS id FROM hq_thread WHERE workspace_root = ?', path),
    );
  hideThreads(
    db,
    ids.map(({ id }) => id),
  );
}

/** The first operation of a run. Settles what the last run left under way, and returns the journal's head. */
export function beginRun(db: IDatabase, { allowedRoots, areProcessesGone }: IRunStart): number {
  hideOutsideRoots(db, allowedRoots);
  const message =
    'The controller stopped while this was under way. Nothing was sent again; check what the agent did before you repeat it.';
  const failure = new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', message).toJSON();
  for (const thread of threadsIn(db, [...OPEN_STATES, 'closing', 'uncertain'])) {
    endSession(db, thread, areProcessesGone && !thread.internal.outlivesRuntime, failure);
    saveThread(db, thread, 'restart');
  }
  return journalHead(db);
}

/** The first step of a shutdown: after it, no turn's end starts another. */
export function pauseAllQueues(db: IDatabase): void {
  for (const { id } of threadsIn(db, OPEN_STATES)) setQueuePaused(db, id, true);
}

/** Whether stopping now would cut anything short. */
export function hasWork(db: IDatabase): boolean {
  return threadsIn(db, [...OPEN_STATES, 'closing']).some(
    ({ state, hasBackgroundWork }) => state !== 'idle' || hasBackgroundWork,
  );
}
