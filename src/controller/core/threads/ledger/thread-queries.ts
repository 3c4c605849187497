// The queries of the thread table that features use.
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IPage } from '../../../contracts/primitives.ts';
import type { IPageRequest } from '../../store/pages.ts';
import { readPage } from '../../store/pages.ts';
import { allRecords } from '../../store/records.ts';
import { IS_VISIBLE } from '../../store/visibility.ts';
import type { IPlace, IThreadRecord } from './threads.ts';
import { placeOf } from './threads.ts';

export function listWorkspaces(db: IDatabase): string[] {
  return db.all<{ path: string }>('SELECT DISTINCT workspace_root AS path FROM hq_thread').map(({ path }) => path);
}

export function threadIdsInWorkspace(db: IDatabase, workspaceRoot: string): string[] {
  const sql = 'SELECT thread_id AS id FROM hq_thread WHERE workspace_root = ?';
  return db.all<{ id: string }>(sql, workspaceRoot).map(({ id }) => id);
}

/** Every thread, including those that are hidden for lying outside the allowed roots. */
export function allThreads(db: IDatabase): IThreadRecord[] {
  return allRecords(db, 'SELECT record FROM hq_thread');
}

/** The idle threads of one provider or of all, newest first. */
export function idleThreads(db: IDatabase, provider: string | undefined): IThreadRecord[] {
  const sql = `SELECT record FROM hq_thread INDEXED BY hq_thread_by_state
    WHERE state = 'idle' AND provider = coalesce(?, provider) ORDER BY position DESC`;
  return allRecords(db, sql, provider ?? null);
}

/** Filters a provider's session IDs to those that belong to a thread. */
export function sessionsWithThread(db: IDatabase, provider: string, nativeIds: readonly string[]): string[] {
  const sql =
    'SELECT native_id AS id FROM hq_thread WHERE provider = ? AND native_id IN (SELECT value FROM json_each(?))';
  return db.all<{ id: string }>(sql, provider, JSON.stringify(nativeIds)).map(({ id }) => id);
}

/** A page of the threads whose worktree has not been removed. */
export function pageOfWorktreeThreads(db: IDatabase, page: IPageRequest): IPage<IThreadRecord> {
  const select = `SELECT position, record FROM hq_thread WHERE json_extract(record, '$.worktree.isRemoved') = 0 AND ${IS_VISIBLE}`;
  return readPage(db, page, 'worktrees', select, []);
}

/** Every thread that has a worktree, checkpoints or a former folder, including threads outside the allowed roots. */
export function threadsWithFiles(db: IDatabase): IThreadRecord[] {
  const sql = `SELECT record FROM hq_thread WHERE json_extract(record, '$.hasCheckpoints')
    OR json_extract(record, '$.worktree.path') IS NOT NULL OR json_extract(record, '$.internal.formerFolders') IS NOT NULL`;
  return allRecords(db, sql);
}

/** The threads with checkpoints that were closed before this time. */
export function listOldCheckpointed(db: IDatabase, before: number): IPlace[] {
  const sql = `SELECT record FROM hq_thread WHERE state = 'closed' AND json_extract(record, '$.hasCheckpoints')
    AND json_extract(record, '$.updatedAt') < ? AND ${IS_VISIBLE}`;
  return allRecords<IThreadRecord>(db, sql, before).map(placeOf);
}
