// Creating, renaming and deleting an account.

import { HubError } from '../../contracts/index.ts';
import {
  anonymizeAuthor,
  changeAccess,
  countAuthored,
  devicesOf,
  type IAnswer,
  type ICall,
  type IDb,
  type IUserRow,
  type IWrite,
  insertUser,
  presentActor,
  projectsOwnedBy,
  removeDevicesOf,
  removeUser,
  timestamp,
  updateUser,
} from '../../core/index.ts';
import { anonymizeAudit } from '../projects/index.ts';

/** Creates an account, and withdraws any link that would create the first one. */
export async function createUser(
  db: IDb,
  fields: Pick<IUserRow, 'email' | 'display_name' | 'password_hash'>,
): Promise<IUserRow> {
  const user = { id: crypto.randomUUID(), ...fields, password_version: 0, created_at: timestamp() };
  await insertUser(db, user);
  await db.deleteFrom('account_links').where('user_id', 'is', null).execute();
  return user;
}

/** Sets a password, and revokes the user's devices and links, which someone with the old password may have obtained. */
export async function setPassword(db: IDb, { id, password_version }: IUserRow, password_hash: string): Promise<void> {
  await updateUser(db, id, { password_hash, password_version: password_version + 1 });
  await removeDevicesOf(db, id);
  await db.deleteFrom('account_links').where('user_id', '=', id).execute();
}

export async function me({ actor }: ICall<'me'>): IAnswer<'me'> {
  return presentActor(actor);
}

export async function renameAccount({ hub, actor, input }: ICall<'renameAccount'>): IAnswer<'renameAccount'> {
  await changeAccess(hub, actor, ({ db }: IWrite) => updateUser(db, actor.user_id, input));
  return presentActor({ ...actor, ...input });
}

export async function previewDeletion({
  hub,
  actor: { user_id },
}: ICall<'previewDeletion'>): IAnswer<'previewDeletion'> {
  const { db } = hub.store;
  const [owned_projects, counts, devices] = await Promise.all([
    projectsOwnedBy(db, user_id),
    countAuthored(db, user_id),
    devicesOf(db, user_id),
  ]);
  return { owned_projects, ...counts, device_count: devices.length };
}

export async function deleteAccount({ hub, actor, visitor }: ICall<'deleteAccount'>): IAnswer<'deleteAccount'> {
  const { user_id } = actor;
  await changeAccess(hub, actor, async ({ db }: IWrite): Promise<void> => {
    const owned_projects = await projectsOwnedBy(db, user_id);
    if (owned_projects.length > 0)
      throw new HubError('account_owns_projects', 'Transfer or delete your projects first.', {
        details: { owned_projects },
      });
    await anonymizeAuthor(db, user_id);
    await anonymizeAudit(db, user_id);
    await removeUser(db, user_id);
  });
  await hub.store.engine.purgeDeleted();
  visitor.signOut();
}
