import { HubError } from '../../contracts/errors.ts';
import { presentActor } from '../../core/authentication/credentials.ts';
import type { IAnswer, ICall } from '../../core/call.ts';
import type { IWrite } from '../../core/database/store.ts';
import { type IDb, type IUserRow, stamp } from '../../core/database/tables.ts';
import { changeAccess } from '../../core/permissions/change-access.ts';
import { DELETED_USER } from '../../core/permissions/rules.ts';

export function findUser(db: IDb, email: string): Promise<IUserRow | undefined> {
  return db.selectFrom('users').selectAll().where('email', '=', email).executeTakeFirst();
}

export async function hasUsers(db: IDb): Promise<boolean> {
  return (await db.selectFrom('users').select('id').limit(1).execute()).length > 0;
}

export async function createUser(
  db: IDb,
  fields: Pick<IUserRow, 'email' | 'display_name' | 'password_hash'>,
): Promise<IUserRow> {
  const user = { id: crypto.randomUUID(), ...fields, password_version: 0, created_at: stamp() };
  await db.insertInto('users').values(user).execute();
  await db.deleteFrom('account_links').where('user_id', 'is', null).execute();
  return user;
}

/** Whatever the old password could have let in is revoked with it. */
export async function setPassword(db: IDb, { id, password_version }: IUserRow, password_hash: string): Promise<void> {
  await db
    .updateTable('users')
    .set({ password_hash, password_version: password_version + 1 })
    .where('id', '=', id)
    .execute();
  for (const table of ['devices', 'account_links'] as const)
    await db.deleteFrom(table).where('user_id', '=', id).execute();
}

export async function me({ actor }: ICall<'me'>): IAnswer<'me'> {
  return presentActor(actor);
}

export async function renameAccount({ hub, actor, input }: ICall<'renameAccount'>): IAnswer<'renameAccount'> {
  await changeAccess(hub.store, actor, ({ db }: IWrite) =>
    db.updateTable('users').set(input).where('id', '=', actor.user_id).execute(),
  );
  return presentActor({ ...actor, ...input });
}

function ownedProjects(db: IDb, user_id: string): Promise<{ id: string; title: string }[]> {
  return db
    .selectFrom('project_members')
    .innerJoin('projects', 'id', 'project_id')
    .select(['id', 'title'])
    .where((eb) => eb.and({ user_id, role: 'owner' }))
    .execute();
}

export async function previewDeletion({
  hub,
  actor: { user_id },
}: ICall<'previewDeletion'>): IAnswer<'previewDeletion'> {
  const { db } = hub.store;
  const count = db.fn.countAll().as('count');
  const counts = await Promise.all([
    db.selectFrom('sessions').select(count).where('creator_user_id', '=', user_id).where('mode', '=', 'solo').execute(),
    db
      .selectFrom('events')
      .innerJoin('sessions', 'sessions.id', 'session_id')
      .select(count)
      .where('actor_user_id', '=', user_id)
      .where((eb) => eb('mode', '=', 'multi').or('creator_user_id', '!=', user_id))
      .execute(),
    db.selectFrom('devices').select(count).where('user_id', '=', user_id).execute(),
  ]);
  const [solo_session_count = 0, shared_event_count = 0, device_count = 0] = counts.map(([row]) => Number(row?.count));
  return { owned_projects: await ownedProjects(db, user_id), solo_session_count, shared_event_count, device_count };
}

export async function deleteAccount({ hub, actor, visitor }: ICall<'deleteAccount'>): IAnswer<'deleteAccount'> {
  const { user_id } = actor;
  const { id, name } = DELETED_USER;
  await changeAccess(hub.store, actor, async ({ db }: IWrite): Promise<void> => {
    const owned_projects = await ownedProjects(db, user_id);
    if (owned_projects.length > 0)
      throw new HubError('account_owns_projects', 'Transfer or delete your projects first.', {
        details: { owned_projects },
      });
    const readByOthers = db.selectFrom('session_readers').select('session_id').where('user_id', '!=', user_id);
    await db
      .deleteFrom('sessions')
      .where('creator_user_id', '=', user_id)
      .where((eb) => eb('mode', '=', 'solo').or('id', 'not in', readByOthers))
      .execute();
    await db.updateTable('sessions').set({ creator_user_id: id }).where('creator_user_id', '=', user_id).execute();
    await db
      .updateTable('events')
      .set({ actor_user_id: id, actor_display_name: name })
      .where('actor_user_id', '=', user_id)
      .execute();
    for (const column of ['actor_user_id', 'subject_id'] as const)
      await db.updateTable('project_audit').set(column, id).where(column, '=', user_id).execute();
    await db.deleteFrom('users').where('id', '=', user_id).execute();
  });
  await hub.store.engine.scrub();
  visitor.signOut();
}
