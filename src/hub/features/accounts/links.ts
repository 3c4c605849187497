import { sha256 } from '../../../shared/node/hash.ts';
import { HubError } from '../../contracts/errors.ts';
import { HUB_LIMITS } from '../../contracts/limits.ts';
import type { IHubSignIn } from '../../contracts/results.ts';
import { newSecret } from '../../core/authentication/credentials.ts';
import type { IAnswer, ICall } from '../../core/call.ts';
import type { IWrite } from '../../core/database/store.ts';
import { type IDb, type IUserRow, stamp } from '../../core/database/tables.ts';
import { changeAccess } from '../../core/permissions/change-access.ts';
import { hashPassword } from './passwords.ts';
import { signIn } from './sign-in.ts';
import { createUser, setPassword } from './users.ts';

/**
 * A link that sets a user's password, and replaces any that they had. Without a user, it makes the first account, and
 * those that other processes printed stay good until one is used.
 */
export async function createLink(db: IDb, hubUrl: string, user_id: string | null): Promise<string> {
  const { secret, token_hash } = newSecret('l');
  if (user_id) await db.deleteFrom('account_links').where('user_id', '=', user_id).execute();
  await db
    .insertInto('account_links')
    .values({ token_hash, user_id, expires_at: stamp(HUB_LIMITS.linkMs) })
    .execute();
  return `${hubUrl}/app/#account=${secret}`;
}

async function userOfLink(db: IDb, token: string): Promise<IUserRow | undefined> {
  const link = await db
    .selectFrom('account_links')
    .select('user_id')
    .where('token_hash', '=', sha256(token))
    .where('expires_at', '>', stamp())
    .executeTakeFirst();
  if (!link)
    throw new HubError('link_unavailable', 'This link has been used or replaced, or has expired. Ask for a new one.');
  return db.selectFrom('users').selectAll().where('id', '=', link.user_id).executeTakeFirst();
}

export async function previewLink({ hub, input }: ICall<'previewLink'>): IAnswer<'previewLink'> {
  const user = await userOfLink(hub.store.db, input.link_token);
  return { email: user?.email ?? null, display_name: user?.display_name ?? null };
}

export async function redeemLink({ hub: { store }, visitor, input }: ICall<'redeemLink'>): IAnswer<'redeemLink'> {
  const { link_token, email, display_name } = input;
  await userOfLink(store.db, link_token);
  const password_hash = await hashPassword(input.password);
  return changeAccess(store, undefined, async ({ db }: IWrite): Promise<IHubSignIn> => {
    const user = await userOfLink(db, link_token);
    if (!user) {
      if (!email || !display_name)
        throw new HubError('validation_error', 'The first account needs an email and a display_name.');
      return signIn(db, visitor, await createUser(db, { email, display_name, password_hash }), input);
    }
    if ((email ?? user.email) !== user.email)
      throw new HubError('validation_error', 'This link is for another email address.');
    await setPassword(db, user, password_hash);
    if (display_name) await db.updateTable('users').set({ display_name }).where('id', '=', user.id).execute();
    return signIn(db, visitor, { ...user, display_name: display_name ?? user.display_name }, input);
  });
}
