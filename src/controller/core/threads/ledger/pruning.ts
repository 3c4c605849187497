// Deletes what the ledger no longer needs: old results, answered approvals, and old copies of items that a CLI did not
// save.

import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IPruneRange, IPruneStep } from '../../store/pruning.ts';
import { dropKeptItems } from './kept-items.ts';

const ROWS_AT_ONCE = 512;

const BYTES_AT_ONCE = 8 * 1024 * 1024;

/**
 * Drops the results and inputs of old, finished actions. Each receipt stays, since it is what keeps a repeat of the
 * action from running again.
 */
export function pruneResults(db: IDatabase, { before, after }: IPruneRange): IPruneStep {
  const rows = db.all<{ position: number; id: string; isDue: number }>(
    `SELECT position, id, stage = 'final' AND json_extract(record, '$.updatedAt') < ? AS isDue FROM hq_action
     WHERE position > ? ORDER BY position LIMIT ?`,
    before,
    after,
    ROWS_AT_ONCE,
  );
  const bodies = "hq_action_body WHERE action_id = ? AND part IN ('result', 'input', 'setup', 'worktree-result')";
  let count = 0;
  let bytes = 0;
  for (const { position, id } of rows.filter(({ isDue }) => isDue)) {
    const { size = 0 } =
      db.get<{ size: number }>(`SELECT total(length(CAST(record AS BLOB))) AS size FROM ${bodies}`, id) ?? {};
    if (size === 0) continue;
    db.run(`DELETE FROM ${bodies}`, id);
    db.run("INSERT INTO hq_action_body VALUES (?, 'pruned', 'true')", id);
    count++;
    bytes += size;
    if (bytes > BYTES_AT_ONCE) return { count, next: position };
  }
  return { count, next: rows.length === ROWS_AT_ONCE ? (rows.at(-1)?.position ?? null) : null };
}

export function pruneApprovals(db: IDatabase, { before, after }: IPruneRange): IPruneStep {
  const removed = db.all(
    `DELETE FROM hq_approval WHERE position > ? AND position <= ? AND state != 'pending' AND json_extract(record, '$.updatedAt') < ?
     AND NOT EXISTS (SELECT 1 FROM hq_action WHERE hq_action.id = reply_action_id AND stage != 'final') RETURNING 1`,
    after,
    after + ROWS_AT_ONCE,
    before,
  );
  const following = db.get<{ position: number | null }>(
    'SELECT min(position) AS position FROM hq_approval WHERE position > ?',
    after + ROWS_AT_ONCE,
  )?.position;
  return { count: removed.length, next: following ? following - 1 : null };
}

export function pruneKeptItems(db: IDatabase, { before }: IPruneRange): IPruneStep {
  const count = dropKeptItems(db, before, ROWS_AT_ONCE);
  return { count, next: count === ROWS_AT_ONCE ? 0 : null };
}
