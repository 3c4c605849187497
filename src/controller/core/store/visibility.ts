import type { IDatabase } from '../../../shared/node/sqlite.ts';

/** A condition for any table with a `thread_id`: the row is not about a thread outside this run's allowed roots. */
export const IS_VISIBLE = '(thread_id IS NULL OR thread_id NOT IN temp.hq_hidden_thread)';

/** The same condition for a table with a `workspace_root`. */
export const IS_WORKSPACE_VISIBLE = 'workspace_root NOT IN temp.hq_hidden_thread';

/**
 * Hides threads, or workspaces, that lie outside the allowed roots. The roots are fixed while a controller runs, and a
 * new thread is always inside them, so this is called at start-up.
 */
export function hideThreads(db: IDatabase, threadIds: readonly string[]): void {
  db.exec('CREATE TEMP TABLE IF NOT EXISTS hq_hidden_thread (id TEXT PRIMARY KEY)');
  for (const id of threadIds) db.run('INSERT INTO temp.hq_hidden_thread VALUES (?)', id);
}

export function isHidden(db: IDatabase, threadId: string): boolean {
  return db.get('SELECT 1 FROM temp.hq_hidden_thread WHERE id = ?', threadId) !== undefined;
}

export function unhideThread(db: IDatabase, threadId: string): void {
  db.run('DELETE FROM temp.hq_hidden_thread WHERE id = ?', threadId);
}
