import type { IHubEvent, IHubRole } from '../../contracts/index.ts';
import { forbidden } from '../../contracts/index.ts';
import { DELETED_USER } from '../authentication/users.ts';
import type { ISessionRow } from '../database/tables.ts';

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

/** Whether they decide who reads it. */
export function controlsVisibility({ creator_user_id }: ISessionRow, { user_id, role }: IReader): boolean {
  return creator_user_id === DELETED_USER.id ? role === 'owner' : creator_user_id === user_id && role !== 'viewer';
}

export function canSee(event: Pick<IHubEvent, 'visibility' | 'actor_user_id'>, { user_id, role }: IReader): boolean {
  return event.visibility === 'session' || role === 'owner' || event.actor_user_id === user_id;
}
