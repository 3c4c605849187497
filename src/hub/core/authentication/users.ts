// Queries of the `users` table.

import type { IDb, IUserRow } from '../database/tables.ts';

/** Takes the place of a deleted account in the sessions, events and audit entries that it leaves behind. */
export const DELETED_USER = { id: 'deleted-user', name: 'Deleted user' } as const;

export function findUserByEmail(db: IDb, email: string): Promise<IUserRow | undefined> {
  return db.selectFrom('users').selectAll().where('email', '=', email).executeTakeFirst();
}

export function findUserById(db: IDb, id: string): Promise<IUserRow | undefined> {
  return db.selectFrom('users').selectAll().where('id', '=', id).executeTakeFirst();
}

export function listUsers(db: IDb): Promise<IUserRow[]> {
  return db.selectFrom('users').selectAll().orderBy('email').execute();
}

export async function hasUsers(db: IDb): Promise<boolean> {
  return (await db.selectFrom('users').select('id').limit(1).execute()).length > 0;
}

export async function insertUser(db: IDb, user: IUserRow): Promise<void> {
  await db.insertInto('users').values(user).execute();
}

export async function updateUser(
  db: IDb,
  id: string,
  changes: Partial<Pick<IUserRow, 'display_name' | 'password_hash' | 'password_version'>>,
): Promise<void> {
  await db.updateTable('users').set(changes).where('id', '=', id).execute();
}

/** Deletes a user and, by cascade, their devices, memberships, mentions and receipts. */
export async function removeUser(db: IDb, id: string): Promise<void> {
  await db.deleteFrom('users').where('id', '=', id).execute();
}
