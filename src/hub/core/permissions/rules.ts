import { forbidden, notFound } from '../../contracts/errors.ts';
import type { IHubEvent, IHubProject, IHubRole, IHubSession } from '../../contracts/values.ts';
import type { IDb, ISessionRow } from '../database/tables.ts';

/** Someone who can read a session. */
export interface IReader {
  user_id: string;
  role: IHubRole;
}

export function canWrite(
  session: Pick<ISessionRow, 'state' | 'mode' | 'creator_user_id'>,
  { user_id, role }: IReader,
): boolean {
  return (
    session.state === 'active' && role !== 'viewer' && (session.mode === 'multi' || session.creator_user_id === user_id)
  );
}

export function requireWriter(session: ISessionRow, reader: IReader): void {
  if (canWrite(session, reader)) return;
  if (reader.role === 'viewer') throw forbidden('Viewers only read.');
  throw forbidden(
    session.state === 'archived' ? 'This session is archived.' : 'Only its creator writes in a solo session.',
  );
}

/** Stands for every deleted account in what it left behind. */
export const DELETED_USER = { id: 'deleted-user', name: 'Deleted user' } as const;

/** Whether they decide who reads it. */
export function isKeeper({ creator_user_id }: ISessionRow, { user_id, role }: IReader): boolean {
  return creator_user_id === DELETED_USER.id ? role === 'owner' : creator_user_id === user_id && role !== 'viewer';
}

export function canSee(event: Pick<IHubEvent, 'visibility' | 'actor_user_id'>, { user_id, role }: IReader): boolean {
  return event.visibility === 'session' || role === 'owner' || event.actor_user_id === user_id;
}

export function presentSession(session: ISessionRow, reader: IReader): IHubSession {
  const { used_bytes: _, ...shown } = session;
  return { ...shown, role: reader.role, can_write: canWrite(session, reader) };
}

export async function requireProject(
  db: IDb,
  user_id: string,
  project_id: string,
  needs?: 'owner',
): Promise<IHubProject> {
  const project = await db
    .selectFrom('project_members')
    .innerJoin('projects', 'id', 'project_id')
    .select(['id', 'title', 'role', 'created_at'])
    .where((eb) => eb.and({ user_id, project_id }))
    .executeTakeFirst();
  if (!project) throw notFound('project');
  if (needs && project.role !== needs) throw forbidden("Only the project's owner can do that.");
  return project;
}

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

/** By user ID. With `userIds`, only those of them who can read it. */
export async function findReaders(db: IDb, sessionId: string): Promise<Map<string, IReader>> {
  const readers = await db
    .selectFrom('session_readers')
    .select(['user_id', 'role'])
    .where('session_id', '=', sessionId)
    .execute();
  return new Map(readers.map((reader) => [reader.user_id, reader]));
}
