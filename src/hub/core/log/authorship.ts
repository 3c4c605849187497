// What deleting an account does to the sessions and events that its user wrote.

import { DELETED_USER } from '../authentication/users.ts';
import type { IDb } from '../database/tables.ts';

/** Counts a user's solo sessions, in which only they write, and the events that they wrote anywhere else. */
export async function countAuthored(
  db: IDb,
  userId: string,
): Promise<{ solo_session_count: number; shared_event_count: number }> {
  const count = db.fn.countAll().as('count');
  const [soloSessions, sharedEvents] = await Promise.all([
    db
      .selectFrom('sessions')
      .select(count)
      .where('creator_user_id', '=', userId)
      .where('mode', '=', 'solo')
      .executeTakeFirstOrThrow(),
    db
      .selectFrom('events')
      .innerJoin('sessions', 'sessions.id', 'session_id')
      .select(count)
      .where('actor_user_id', '=', userId)
      .where((eb) => eb('mode', '=', 'multi').or('creator_user_id', '!=', userId))
      .executeTakeFirstOrThrow(),
  ]);
  return { solo_session_count: Number(soloSessions.count), shared_event_count: Number(sharedEvents.count) };
}

/**
 * Deletes the sessions that a user created, if only that user can write in them or nobody else can read them. The
 * user's other sessions and events stay, attributed to `DELETED_USER`.
 */
export async function anonymizeAuthor(db: IDb, userId: string): Promise<void> {
  const { id, name } = DELETED_USER;
  const readByOthers = db.selectFrom('session_readers').select('session_id').where('user_id', '!=', userId);
  await db
    .deleteFrom('sessions')
    .where('creator_user_id', '=', userId)
    .where((eb) => eb('mode', '=', 'solo').or('id', 'not in', readByOthers))
    .execute();
  await db.updateTable('sessions').set({ creator_user_id: id }).where('creator_user_id', '=', userId).execute();
  await db
    .updateTable('events')
    .set({ actor_user_id: id, actor_display_name: name })
    .where('actor_user_id', '=', userId)
    .execute();
}
