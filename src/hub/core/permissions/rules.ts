// The rules for what a reader of a session may do. They are pure functions.

import { forbidden, type IHubEvent, type IHubRole } from '../../contracts/index.ts';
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
  if (reader.role === 'viewer') throw forbidden('Viewers cannot write. Ask the owner for the participant role.');
  throw forbidden(
    session.state === 'archived' ? 'This session is archived.' : 'Only its creator can write in a solo session.',
  );
}

/**
 * Whether a reader decides who else can read the session. That is its creator or, if their account is gone, the owner.
 */
export function controlsVisibility({ creator_user_id }: ISessionRow, { user_id, role }: IReader): boolean {
  return creator_user_id === DELETED_USER.id ? role === 'owner' : creator_user_id === user_id && role !== 'viewer';
}

/** Whether a reader can see an event. An `owner_only` event is for its author and the project's owner. */
export function canSee(event: Pick<IHubEvent, 'visibility' | 'actor_user_id'>, { user_id, role }: IReader): boolean {
  return event.visibility === 'session' || role === 'owner' || event.actor_user_id === user_id;
}
