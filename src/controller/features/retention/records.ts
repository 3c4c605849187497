import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { IStorageUse } from '../../contracts/storage/storage.ts';
import {
  type IPruneStep,
  journalHead,
  lastActionPosition,
  oldestSequence,
  pruneApprovals,
  pruneEvents,
  pruneKeptItems,
  pruneResults,
} from '../../core/store.ts';

const PAGES_AT_ONCE = 2048;

function numberFrom(db: IDatabase, sql: string): number {
  return Object.values(db.get<Record<string, number | null>>(sql) ?? {})[0] ?? 0;
}

function readStorageUse(db: IDatabase): Omit<IStorageUse, 'cacheBytes'> {
  const pageBytes = numberFrom(db, 'PRAGMA page_size');
  return {
    databaseBytes: pageBytes * numberFrom(db, 'PRAGMA page_count'),
    reusableBytes: pageBytes * numberFrom(db, 'PRAGMA freelist_count'),
    actionCount: lastActionPosition(db),
    journalEventCount: journalHead(db) - oldestSequence(db) + 1,
  };
}

/** Gives free pages back to the file system. A database that was made without `auto_vacuum` keeps them for reuse. */
function releasePages(db: IDatabase): IPruneStep {
  const free = numberFrom(db, 'PRAGMA freelist_count');
  db.exec(`PRAGMA incremental_vacuum(${PAGES_AT_ONCE})`);
  const count = free - numberFrom(db, 'PRAGMA freelist_count');
  return { count, next: count > 0 && count < free ? 0 : null };
}

/** The operations that this feature runs in the store worker. */
export const RETENTION_OPERATIONS = {
  readStorageUse,
  pruneEvents,
  pruneResults,
  pruneApprovals,
  pruneKeptItems,
  releasePages,
};

export type IRetentionOperations = typeof RETENTION_OPERATIONS;
