import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { IStorageUse } from '../../contracts/storage/storage.ts';
import { journalHead } from '../../core/events/journal.ts';
import { dropKeptItems } from '../../core/threads/ledger/kept-items.ts';

// Each operation does a bounded share of the work, so that no receipt waits long behind it.

const ROWS_AT_ONCE = 512;
const BYTES_AT_ONCE = 8 * 1024 * 1024;
const EVENTS_AT_ONCE = 4096;
const PAGES_AT_ONCE = 2048;

/** `next` is where to go on, or null at the end. */
export interface IPruneStep {
  count: number;
  next: number | null;
}

export interface IPruneRange {
  before: number;
  after: number;
}

function numberFrom(db: IDatabase, sql: string): number {
  return Object.values(db.get<Record<string, number | null>>(sql) ?? {})[0] ?? 0;
}

function readStorageUse(db: IDatabase): Omit<IStorageUse, 'cacheBytes'> {
  const pageBytes = numberFrom(db, 'PRAGMA page_size');
  const oldest = numberFrom(db, 'SELECT min(sequence) FROM hq_event');
  return {
    databaseBytes: pageBytes * numberFrom(db, 'PRAGMA page_count'),
    reusableBytes: pageBytes * numberFrom(db, 'PRAGMA freelist_count'),
    actionCount: numberFrom(db, 'SELECT max(position) FROM hq_action'),
    journalEventCount: oldest && journalHead(db) - oldest + 1,
  };
}

/** The journal only ever loses its start, so what is left has no gap, even if the clock was set back. */
function pruneEvents(db: IDatabase, { before, keepAtMost }: { before: number; keepAtMost: number }): IPruneStep {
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

/** The receipt stays, and with it the digest that keeps its ID from running again. So does all that is not final. */
function pruneResults(db: IDatabase, { before, after }: IPruneRange): IPruneStep {
  const rows = db.all<{ position: number; id: string; isDue: number }>(
    `SELECT position, id, stage = 'final' AND json_extract(record, '$.updatedAt') < ? AS isDue FROM hq_action
     WHERE position > ? ORDER BY position LIMIT ?`,
    before,
    after,
    ROWS_AT_ONCE,
  );
  const bodies = "hq_action_body WHERE action_id = ? AND part IN ('result', 'input')";
  let [count, bytes] = [0, 0];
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

function pruneApprovals(db: IDatabase, { before, after }: IPruneRange): IPruneStep {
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

function pruneKeptItems(db: IDatabase, { before }: IPruneRange): IPruneStep {
  const count = dropKeptItems(db, before, ROWS_AT_ONCE);
  return { count, next: count === ROWS_AT_ONCE ? 0 : null };
}

/** Gives free pages back to the file system. A database that was made without `auto_vacuum` keeps them for reuse. */
function releasePages(db: IDatabase): IPruneStep {
  const free = numberFrom(db, 'PRAGMA freelist_count');
  db.exec(`PRAGMA incremental_vacuum(${PAGES_AT_ONCE})`);
  const count = free - numberFrom(db, 'PRAGMA freelist_count');
  return { count, next: count > 0 && count < free ? 0 : null };
}

/** All that this feature runs in the store worker. */
export const RETENTION_OPERATIONS = {
  readStorageUse,
  pruneEvents,
  pruneResults,
  pruneApprovals,
  pruneKeptItems,
  releasePages,
};

export type IRetentionOperations = typeof RETENTION_OPERATIONS;
