// Pairing a program with an account. A signed-in browser creates a grant, whose secret is the pairing code, and the
// program exchanges that code for a device token.

import { sha256 } from '../../../shared/node/hash.ts';
import { HUB_LIMITS, HubError, notFound } from '../../contracts/index.ts';
import {
  changeAccess,
  devicesOf,
  findUserById,
  type IAnswer,
  type ICall,
  type IDb,
  type IUserRow,
  type IWrite,
  insertDevice,
  newSecret,
  presentActor,
  requireQuota,
  selectDevices,
  timestamp,
} from '../../core/index.ts';

export function createGrant({ hub, actor }: ICall<'createGrant'>): IAnswer<'createGrant'> {
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'createGrant'> => {
    const { device_id } = actor;
    const own = db.selectFrom('device_grants').select('id').where('device_id', '=', device_id);
    requireQuota(await own.execute(), HUB_LIMITS.devicesPerAccount, 'unused pairing codes');
    const { secret, token_hash } = newSecret('d');
    const grant = { id: crypto.randomUUID(), device_id, token_hash, expires_at: timestamp(HUB_LIMITS.grantMs) };
    await db.insertInto('device_grants').values(grant).execute();
    return { authorization_id: grant.id, authorization_token: secret, expires_at: grant.expires_at };
  });
}

export function revokeGrant({ hub, actor, input }: ICall<'revokeGrant'>): IAnswer<'revokeGrant'> {
  return changeAccess(hub, actor, async ({ db }: IWrite): IAnswer<'revokeGrant'> => {
    const deviceIds = (await devicesOf(db, actor.user_id)).map(({ id }) => id);
    const revoked = await db
      .deleteFrom('device_grants')
      .where('id', '=', input.authorization_id)
      .where('device_id', 'in', deviceIds)
      .returning('id')
      .executeTakeFirst();
    if (!revoked) throw notFound('unused pairing code');
  });
}

/** Finds the grant of a pairing code and its user. A code works only while the browser that created it is signed in. */
async function requireGrant(db: IDb, code: string): Promise<{ grantId: string; user: IUserRow }> {
  const grant = await db
    .selectFrom('device_grants as grants')
    .innerJoin(selectDevices(db).as('browser'), 'browser.id', 'grants.device_id')
    .select(['grants.id', 'user_id'])
    .where('grants.token_hash', '=', sha256(code))
    .where('grants.expires_at', '>', timestamp())
    .where('browser.expires_at', '>', timestamp())
    .executeTakeFirst();
  const user = grant && (await findUserById(db, grant.user_id));
  if (grant && user) return { grantId: grant.id, user };
  const message =
    'This pairing code is mistyped, has been used, was withdrawn or has expired. Make a new one on the page, and keep its dialog open.';
  throw new HubError('device_authorization_unavailable', message);
}

export async function claimGrant({ hub, input }: ICall<'claimGrant'>): IAnswer<'claimGrant'> {
  // Anyone can call this route, so a wrong code is refused before the whole hub is locked.
  await requireGrant(hub.store.db, input.authorization_token);
  return changeAccess(hub, undefined, async ({ db }: IWrite): IAnswer<'claimGrant'> => {
    const { grantId, user } = await requireGrant(db, input.authorization_token);
    const paired = (await devicesOf(db, user.id)).filter(({ kind }) => kind === 'native');
    requireQuota(paired, HUB_LIMITS.devicesPerAccount, 'paired devices');
    const id = crypto.randomUUID();
    const { secret, token_hash } = newSecret('a');
    await db.deleteFrom('device_grants').where('id', '=', grantId).execute();
    await insertDevice(db, {
      id,
      user_id: user.id,
      kind: 'native',
      name: input.device_name,
      token_hash,
      browser_hash: null,
      created_at: timestamp(),
      expires_at: null,
    });
    return { actor: presentActor({ user_id: user.id, display_name: user.display_name, device_id: id }), token: secret };
  });
}
