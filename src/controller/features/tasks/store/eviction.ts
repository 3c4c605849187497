import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { findThread, saveThread } from '../../../core/store.ts';
import { IS_UNFINISHED, MEMBERS } from './rows.ts';

export function hasUnfinishedWork(db: IDatabase, taskId: string): boolean {
  const sql = `SELECT 1 FROM hq_request INDEXED BY hq_request_by_state WHERE task_id = ? AND ${IS_UNFINISHED} LIMIT 1`;
  return Boolean(db.get(sql, taskId));
}

/** Keeps an agent's thread open while one of its tasks has work, since any member may then be delegated to. */
export function updateEviction(db: IDatabase, agentId: string): void {
  const thread = findThread(db, agentId);
  const isNeeded = MEMBERS.where(db, "agent_id = ? AND state != 'revoked'", agentId).some(({ taskId }) =>
    hasUnfinishedWork(db, taskId),
  );
  if (!thread || (thread.internal.isKeptOpen ?? false) === isNeeded) return;
  thread.internal.isKeptOpen = isNeeded;
  saveThread(db, thread, 'membership');
}
