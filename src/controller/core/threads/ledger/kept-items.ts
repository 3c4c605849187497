// Kept items are the parts of a conversation that a CLI shows and does not save, such as a message that was stopped
// half-way. History inserts each after the saved item that it followed, so a fork has it too, and a revert drops it.

import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IItemKind, ILiveItem } from '../../../contracts/threads/items.ts';
import type { IItemAddress } from '../../../providers/port-history.ts';
import { allRecords, field } from '../../store/records.ts';
import { findThread } from './threads.ts';

export interface IKeptItem {
  id: string;
  kind: IItemKind;
  text: string;
  outcome?: ILiveItem['outcome'] | undefined;
  after: IItemAddress;
  createdAt: number;
}

export const KEPT_ITEM_TABLES: readonly string[] = [
  `CREATE TABLE hq_kept_item (position INTEGER PRIMARY KEY, thread_id TEXT NOT NULL REFERENCES hq_thread (thread_id),
    record TEXT NOT NULL, ${field('turn_id', 'after.turnId')}) STRICT`,
  'CREATE INDEX hq_kept_item_by_turn ON hq_kept_item (turn_id)',
  'CREATE INDEX hq_kept_item_by_thread ON hq_kept_item (thread_id)',
];

export function keepItem(db: IDatabase, threadId: string, item: IKeptItem): void {
  db.run('INSERT INTO hq_kept_item (thread_id, record) VALUES (?, ?)', threadId, JSON.stringify(item));
}

/**
 * Deletes up to `limit` of the items that were stored here before a time, because their CLI did not save them. Returns
 * how many it deleted.
 */
export function dropKeptItems(db: IDatabase, before: number, limit: number): number {
  const oldest = 'SELECT position FROM hq_kept_item ORDER BY position LIMIT ?';
  const sql = `DELETE FROM hq_kept_item WHERE position IN (${oldest}) AND json_extract(record, '$.createdAt') < ? RETURNING 1`;
  return db.all(sql, limit, before).length;
}

/**
 * Whether the ledger stores any items for a thread that its CLI showed and did not save, counting those of the thread
 * that it was forked from.
 */
export function hasKeptItems(db: IDatabase, threadId: string): boolean {
  const hasOwn = db.get('SELECT 1 FROM hq_kept_item WHERE thread_id = ?', threadId) !== undefined;
  const source = findThread(db, threadId)?.forkedFromThreadId;
  return hasOwn || (Boolean(source) && hasKeptItems(db, source ?? ''));
}

/** The items that a CLI showed and did not save, for some turns or a whole thread, oldest first. */
export function readKeptItems(db: IDatabase, scope: { turnIds: string[] } | { threadId: string }): IKeptItem[] {
  const [condition, value] =
    'threadId' in scope
      ? ['thread_id = ?', scope.threadId]
      : ['turn_id IN (SELECT value FROM json_each(?))', JSON.stringify(scope.turnIds)];
  return allRecords(db, `SELECT record FROM hq_kept_item WHERE ${condition} ORDER BY position`, value);
}
