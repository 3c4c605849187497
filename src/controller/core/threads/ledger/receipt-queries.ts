// The queries of the receipt table that features use.

import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IReceiptSummary } from '../../../contracts/threads/receipts.ts';
import { allRecords, getRecord } from '../../store/records.ts';
import { IS_VISIBLE } from '../../store/visibility.ts';
import type { IStage } from './transitions.ts';

/** The IDs of the inputs that reached the agent or may have, newest first. */
export function listRanInputs(db: IDatabase, threadId: string): string[] {
  const sql = `SELECT id FROM hq_action WHERE thread_id = ? AND json_extract(record, '$.commandKind') IN ('message', 'queue')
    AND json_extract(record, '$.delivery') IN ('acknowledged', 'uncertain') ORDER BY position DESC`;
  return db.all<{ id: string }>(sql, threadId).map(({ id }) => id);
}

/** The receipt of the action that started this turn of the thread. */
export function findTurnStarter(db: IDatabase, threadId: string, turnId: string): IReceiptSummary | undefined {
  const sql = `SELECT record FROM hq_action WHERE thread_id = ? AND json_extract(record, '$.turnId') = ?
    AND json_extract(record, '$.commandKind') IN ('message', 'queue', 'thread-compact')`;
  return getRecord(db, sql, threadId, turnId);
}

/** The stage of an action's receipt, or undefined for an unknown action. */
export function stageOfAction(db: IDatabase, actionId: string): IStage | undefined {
  return db.get<{ stage: IStage }>('SELECT stage FROM hq_action WHERE id = ?', actionId)?.stage;
}

export function countActions(db: IDatabase): number {
  return db.get<{ count: number }>('SELECT count(*) AS count FROM hq_action')?.count ?? 0;
}

/** Whether a thread's worktree has been merged since the thread's last input. */
export function isMergeLatest(db: IDatabase, threadId: string): boolean {
  const sql = `SELECT record ->> 'commandKind' AS kind FROM hq_action WHERE thread_id = ? AND record ->> 'delivery' = 'acknowledged'
    AND kind IN ('message', 'queue', 'worktree-merge') ORDER BY position DESC LIMIT 1`;
  return db.get<{ kind: string }>(sql, threadId)?.kind === 'worktree-merge';
}

/** The latest receipts whose outcome is unknown, and the paused inputs, newest first. */
export function listHeldUpReceipts(db: IDatabase, limit: number): IReceiptSummary[] {
  const latest = (condition: string): IReceiptSummary[] =>
    allRecords(
      db,
      `SELECT record FROM hq_action INDEXED BY hq_action_unfinished WHERE stage != 'final' AND ${condition}
       AND thread_id IS NOT NULL AND ${IS_VISIBLE} ORDER BY position DESC LIMIT ?`,
      limit,
    );
  return [...latest("stage IN ('uncertain', 'unknown')"), ...latest("stage = 'queued' AND is_paused")];
}
