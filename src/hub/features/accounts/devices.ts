import { sha256 } from '../../../shared/node/hash.ts';
import { forbidden, HubError, notFound } from '../../contracts/errors.ts';
import { HUB_LIMITS } from '../../contracts/limits.ts';
import type { IHubResult } from '../../contracts/results.ts';
import type { IHubDevice } from '../../contracts/values.ts';
import { type IActor, newSecret, presentActor } from '../../core/authentication/credentials.ts';
import type { IAnswer, ICall } from '../../core/call.ts';
import type { IWrite } from '../../core/database/store.ts';
import { type IDb, stamp } from '../../core/database/tables.ts';
import { changeAccess, requireRoom } from '../../core/permissions/change-access.ts';

const SHOWN = ['id', 'kind', 'name', 'created_at'] as const;

/** A token that has leaked must not be able to shut its owner's other devices out. */
async function requireDevice(db: IDb, actor: IActor, id: string): Promise<IHubDevice> {
  const device = await db
    .selectFrom('devices')
    .select(SHOWN)
    .where((eb) => eb.and({ id, user_id: actor.user_id }))
    .executeTakeFirst();
  if (!device) throw notFound('device');
  if (actor.kind === 'native' && id !== actor.device_id) throw forbidden('A device token manages only its own device.');
  return device;
}

export async function listDevices({ hub, actor }: ICall<'listDevices'>): IAnswer<'listDevices'> {
  const own = hub.store.db.selectFrom('devices').select(SHOWN).where('user_id', '=', actor.user_id);
  return { devices: await own.orderBy('created_at').execute() };
}

export function renameDevice({
  hub,
  actor,
  input: { device_id, name },
}: ICall<'renameDevice'>): IAnswer<'renameDevice'> {
  return changeAccess(hub.store, actor, async ({ db }: IWrite): IAnswer<'renameDevice'> => {
    const device = await requireDevice(db, actor, device_id);
    await db.updateTable('devices').set({ name }).where('id', '=', device_id).execute();
    return { device: { ...device, name } };
  });
}

export async function revokeDevice({ hub, actor, visitor, input }: ICall<'revokeDevice'>): IAnswer<'revokeDevice'> {
  await changeAccess(hub.store, actor, async ({ db }: IWrite): Promise<void> => {
    await requireDevice(db, actor, input.device_id);
    await db.deleteFrom('devices').where('id', '=', input.device_id).execute();
  });
  if (actor.kind === 'browser' && input.device_id === actor.device_id) visitor.signOut();
}

export function rotateDevice({ hub, actor, input }: ICall<'rotateDevice'>): IAnswer<'rotateDevice'> {
  return changeAccess(hub.store, actor, async ({ db }: IWrite): IAnswer<'rotateDevice'> => {
    await requireDevice(db, actor, input.device_id);
    const { secret, token_hash } = newSecret('a');
    await db.updateTable('devices').set({ token_hash }).where('id', '=', input.device_id).execute();
    return { token: secret };
  });
}

export function createGrant({ hub, actor }: ICall<'createGrant'>): IAnswer<'createGrant'> {
  return changeAccess(hub.store, actor, async ({ db }: IWrite): IAnswer<'createGrant'> => {
    const { device_id } = actor;
    const own = db.selectFrom('device_grants').select('id').where('device_id', '=', device_id);
    await requireRoom(own, HUB_LIMITS.devicesPerAccount, 'unused pairing codes');
    const { secret, token_hash } = newSecret('d');
    const grant = { id: crypto.randomUUID(), device_id, token_hash, expires_at: stamp(HUB_LIMITS.grantMs) };
    await db.insertInto('device_grants').values(grant).execute();
    return { authorization_id: grant.id, authorization_token: secret, expires_at: grant.expires_at };
  });
}

export function revokeGrant({ hub, actor, input }: ICall<'revokeGrant'>): IAnswer<'revokeGrant'> {
  return changeAccess(hub.store, actor, async ({ db }: IWrite): IAnswer<'revokeGrant'> => {
    const revoked = await db
      .deleteFrom('device_grants')
      .where('id', '=', input.authorization_id)
      .where('device_id', 'in', db.selectFrom('devices').select('id').where('user_id', '=', actor.user_id))
      .returning('id')
      .executeTakeFirst();
    if (!revoked) throw notFound('unused pairing code');
  });
}

export async function claimGrant({ hub: { store }, input }: ICall<'claimGrant'>): IAnswer<'claimGrant'> {
  const findGrant = async (db: IDb): Promise<{ id: string; user_id: string; display_name: string }> => {
    const grant = await db
      .selectFrom('device_grants as grants')
      .innerJoin('devices', 'devices.id', 'grants.device_id')
      .innerJoin('users', 'users.id', 'devices.user_id')
      .select(['grants.id', 'user_id', 'display_name'])
      .where('grants.token_hash', '=', sha256(input.authorization_token))
      .where('grants.expires_at', '>', stamp())
      .where('devices.expires_at', '>', stamp())
      .executeTakeFirst();
    if (grant) return grant;
    const message =
      'This pairing code is mistyped, has been used, was withdrawn or has expired. Make a new one on the page, and keep its dialog open.';
    throw new HubError('device_authorization_unavailable', message);
  };
  // A stranger's guess must not take the lock of the whole hub.
  await findGrant(store.db);
  return changeAccess(store, undefined, async ({ db }: IWrite): Promise<IHubResult<'claimGrant'>> => {
    const { id: grantId, user_id, display_name } = await findGrant(db);
    const own = db
      .selectFrom('devices')
      .select('id')
      .where((eb) => eb.and({ user_id, kind: 'native' }));
    await requireRoom(own, HUB_LIMITS.devicesPerAccount, 'paired devices');
    const [id, { secret, token_hash }] = [crypto.randomUUID(), newSecret('a')];
    await db.deleteFrom('device_grants').where('id', '=', grantId).execute();
    await db
      .insertInto('devices')
      .values({ id, user_id, kind: 'native', name: input.device_name, token_hash, created_at: stamp() })
      .execute();
    return { actor: presentActor({ user_id, display_name, device_id: id }), token: secret };
  });
}
