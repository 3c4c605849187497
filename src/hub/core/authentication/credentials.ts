// Creates secrets, and finds the user and device that a cookie or a token belongs to. Only hashes are stored.

import { randomBytes } from 'node:crypto';
import type { SelectQueryBuilder } from 'kysely';
import { sha256 } from '../../../shared/node/hash.ts';
import { HubError, type IHubActor, type IHubDevice } from '../../contracts/index.ts';
import { type IDb, type ITables, timestamp } from '../database/tables.ts';

/**
 * Creates a secret and the hash to store. The letter after `gt` gives its kind: `a` device token, `b` browser cookie,
 * `d` pairing code, `i` invitation, `l` account link, `t` socket ticket.
 */
export function newSecret(letter: 'a' | 'b' | 'd' | 'i' | 'l' | 't'): { secret: string; token_hash: string } {
  const secret = `gt${letter}_${randomBytes(32).toString('base64url')}`;
  return { secret, token_hash: sha256(secret) };
}

/** An authenticated caller, with the hash of the credential that it used. */
export interface IActor extends Omit<IHubActor, 'can_create_projects'> {
  kind: IHubDevice['kind'];
  token_hash: string;
}

/** Converts an actor to the form that the API returns. */
export function presentActor({ user_id, display_name, device_id }: Omit<IHubActor, 'can_create_projects'>): IHubActor {
  return { user_id, display_name, device_id, can_create_projects: true };
}

export function unauthorized(): HubError {
  return new HubError('unauthorized', 'Sign in. The credential is missing, has expired or has been revoked.');
}

/** A query for the actors of these credentials, leaving out any that has expired or been revoked. */
export function selectActors(db: IDb, tokenHashes: string[]): SelectQueryBuilder<ITables, 'devices' | 'users', IActor> {
  return db
    .selectFrom('devices')
    .innerJoin('users', 'users.id', 'devices.user_id')
    .select(['user_id', 'display_name', 'devices.id as device_id', 'kind', 'token_hash'])
    .where('token_hash', 'in', [...new Set(tokenHashes)])
    .where((eb) => eb('expires_at', 'is', null).or('expires_at', '>', timestamp()));
}

/** The actors of the credentials that are still valid, by token hash. */
export async function findActors(db: IDb, tokenHashes: string[]): Promise<Map<string, IActor>> {
  const actors = await selectActors(db, tokenHashes).execute();
  return new Map(actors.map((actor) => [actor.token_hash, actor]));
}

/** Throws `unauthorized` unless the credential is still valid. */
export async function requireActor(db: IDb, tokenHash: string): Promise<IActor> {
  const actor = (await findActors(db, [tokenHash])).get(tokenHash);
  if (!actor) throw unauthorized();
  return actor;
}
