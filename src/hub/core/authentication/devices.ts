// Queries of the `devices` table. A device is a signed-in browser or a paired program, and holds one credential.

import type { IDb, IDeviceRow, ISubquery } from '../database/tables.ts';

export function selectDevices(db: IDb): ISubquery<'devices'> {
  return db.selectFrom('devices').selectAll();
}

export function findDevice(db: IDb, id: string): Promise<IDeviceRow | undefined> {
  return selectDevices(db).where('id', '=', id).executeTakeFirst();
}

/** A user's devices, oldest first. */
export function devicesOf(db: IDb, userId: string): Promise<IDeviceRow[]> {
  return selectDevices(db).where('user_id', '=', userId).orderBy('created_at').execute();
}

export async function insertDevice(db: IDb, device: IDeviceRow): Promise<void> {
  await db.insertInto('devices').values(device).execute();
}

export async function updateDevice(
  db: IDb,
  id: string,
  changes: Partial<Pick<IDeviceRow, 'name' | 'token_hash' | 'expires_at'>>,
): Promise<void> {
  await db.updateTable('devices').set(changes).where('id', '=', id).execute();
}

/** Deletes a device and, by cascade, its pairing codes and runtimes. */
export async function removeDevice(db: IDb, id: string): Promise<void> {
  await db.deleteFrom('devices').where('id', '=', id).execute();
}

export async function removeDevicesOf(db: IDb, userId: string): Promise<void> {
  await db.deleteFrom('devices').where('user_id', '=', userId).execute();
}
