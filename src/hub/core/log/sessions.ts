// Queries of the `sessions` table. None of them checks a permission: `requireSession` does that.

import type { IDb, ISessionRow, ISubquery } from '../database/tables.ts';

export function selectSessions(db: IDb): ISubquery<'sessions'> {
  return db.selectFrom('sessions').selectAll();
}

export function sessionIdsOf(db: IDb, projectId: string): Promise<{ id: string }[]> {
  return db.selectFrom('sessions').select('id').where('project_id', '=', projectId).execute();
}

export async function insertSession(db: IDb, session: ISessionRow): Promise<void> {
  await db.insertInto('sessions').values(session).execute();
}

export async function updateSession(
  db: IDb,
  id: string,
  changes: Pick<ISessionRow, 'title' | 'mode' | 'state'>,
): Promise<void> {
  await db.updateTable('sessions').set(changes).where('id', '=', id).execute();
}

/** Deletes a session and, by cascade, its events, receipts and agent requests. */
export async function removeSession(db: IDb, id: string): Promise<void> {
  await db.deleteFrom('sessions').where('id', '=', id).execute();
}
