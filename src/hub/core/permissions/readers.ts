// Answers who can read a session, from the `session_readers` view, and stores the choices that the view depends on.

import { notFound } from '../../contracts/index.ts';
import type { IDb, ISessionRow, ISubquery } from '../database/tables.ts';
import type { IReader } from './rules.ts';

export function selectReaders(db: IDb): ISubquery<'session_readers'> {
  return db.selectFrom('session_readers').selectAll();
}

/** Returns a session with the user's role. Throws `not_found` unless the user can read it. */
export async function requireSession(
  db: IDb,
  user_id: string,
  session_id: string,
): Promise<{ session: ISessionRow; reader: IReader }> {
  const found = await db
    .selectFrom('session_readers')
    .innerJoin('sessions', 'id', 'session_id')
    .selectAll('sessions')
    .select('role')
    .where((eb) => eb.and({ user_id, session_id }))
    .executeTakeFirst();
  if (!found) throw notFound('session');
  const { role, ...session } = found;
  return { session, reader: { user_id, role } };
}

/** A session's readers, by user ID. */
export async function findReaders(db: IDb, sessionId: string): Promise<Map<string, IReader>> {
  const readers = await db
    .selectFrom('session_readers')
    .select(['user_id', 'role'])
    .where('session_id', '=', sessionId)
    .execute();
  return new Map(readers.map((reader) => [reader.user_id, reader]));
}

/** The display name of each of a session's readers, by user ID. */
export async function findReaderNames(db: IDb, sessionId: string): Promise<Map<string, string>> {
  const readers = await db
    .selectFrom('session_readers')
    .innerJoin('users', 'id', 'user_id')
    .select(['user_id', 'display_name'])
    .where('session_id', '=', sessionId)
    .execute();
  return new Map(readers.map(({ user_id, display_name }) => [user_id, display_name]));
}

/** The sessions of a project that a user can read, oldest first. */
export function readableSessions(db: IDb, user_id: string, project_id: string): Promise<ISessionRow[]> {
  return db
    .selectFrom('sessions')
    .innerJoin('session_readers', 'session_id', 'id')
    .selectAll('sessions')
    .where((eb) => eb.and({ user_id, project_id }))
    .orderBy('created_at')
    .execute();
}

/** How many times each member's visibility has been set for a session, by user ID. */
export async function visibilityRevisions(db: IDb, sessionId: string): Promise<Map<string, number>> {
  const rows = await db
    .selectFrom('session_member_visibility')
    .selectAll()
    .where('session_id', '=', sessionId)
    .execute();
  return new Map(rows.map(({ user_id, revision }) => [user_id, revision]));
}

/** Shows a session to one member or hides it, and raises the session's `visibility_revision`. */
export async function saveVisibility(
  db: IDb,
  session: ISessionRow,
  user_id: string,
  isVisible: boolean,
  revision: number,
): Promise<void> {
  const choice = { is_visible: isVisible ? 1 : 0, revision } as const;
  await db
    .insertInto('session_member_visibility')
    .values({ session_id: session.id, user_id, ...choice })
    .onConflict((conflict) => conflict.columns(['session_id', 'user_id']).doUpdateSet(choice))
    .execute();
  await db
    .updateTable('sessions')
    .set({ visibility_revision: session.visibility_revision + 1 })
    .where('id', '=', session.id)
    .execute();
}
