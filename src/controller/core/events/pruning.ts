import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { IPruneStep } from '../store/pruning.ts';
import { journalHead } from './journal.ts';

const EVENTS_AT_ONCE = 4096;

/**
 * Deletes a batch of old or surplus events. It deletes only from the journal's start, so the rest has no gap, even if
 * the clock was set back.
 */
export function pruneEvents(db: IDatabase, { before, keepAtMost }: { before: number; keepAtMost: number }): IPruneStep {
  const sql = "SELECT sequence, json_extract(record, '$.recordedAt') AS at FROM hq_event ORDER BY sequence LIMIT ?";
  const lastSurplus = journalHead(db) - keepAtMost;
  const isKept = ({ sequence, at }: { sequence: number; at: number }): boolean =>
    sequence > lastSurplus && at >= before;
  if (db.all<{ sequence: number; at: number }>(sql, 1).every(isKept)) return { count: 0, next: null };
  const oldest = db.all<{ sequence: number; at: number }>(sql, EVENTS_AT_ONCE);
  const kept = oldest.findIndex(isKept);
  const count = kept === -1 ? oldest.length : kept;
  db.run('DELETE FROM hq_event WHERE sequence <= ?', oldest[count - 1]?.sequence ?? 0);
  return { count, next: count === EVENTS_AT_ONCE ? 0 : null };
}
