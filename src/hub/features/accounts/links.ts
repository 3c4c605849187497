// Account links, which the operator gives out so that people can set a password without any mail.

import { sha256 } from '../../../shared/node/hash.ts';
import { HUB_LIMITS, HubError, type IHubSignIn } from '../../contracts/index.ts';
import {
  changeAccess,
  findUserById,
  type IAnswer,
  type ICall,
  type IDb,
  type IUserRow,
  type IWrite,
  newSecret,
  timestamp,
  updateUser,
} from '../../core/index.ts';
import { hashPassword } from './passwords.ts';
import { signIn } from './sign-in.ts';
import { createUser, setPassword } from './users.ts';

/**
 * Creates a link that sets a user's password, and withdraws their earlier links. Without a user, the link creates the
 * first account. Each hub process prints one of those, and they all work until one is used.
 */
export async function createLink(db: IDb, hubUrl: string, user_id: string | null): Promise<string> {
  const { secret, token_hash } = newSecret('l');
  if (user_id) await db.deleteFrom('account_links').where('user_id', '=', user_id).execute();
  await db
    .insertInto('account_links')
    .values({ token_hash, user_id, expires_at: timestamp(HUB_LIMITS.linkMs) })
    .execute();
  return `${hubUrl}/app/#account=${secret}`;
}

/** Returns a link's user, or undefined if the link creates the first account. Throws if the link no longer works. */
async function userOfLink(db: IDb, token: string): Promise<IUserRow | undefined> {
  const link = await db
    .selectFrom('account_links')
    .select('user_id')
    .where('token_hash', '=', sha256(token))
    .where('expires_at', '>', timestamp())
    .executeTakeFirst();
  if (!link)
    throw new HubError('link_unavailable', 'This link has been used or replaced, or has expired. Ask for a new one.');
  return link.user_id === null ? undefined : findUserById(db, link.user_id);
}

export async function previewLink({ hub, input }: ICall<'previewLink'>): IAnswer<'previewLink'> {
  const user = await userOfLink(hub.store.db, input.link_token);
  return { email: user?.email ?? null, display_name: user?.display_name ?? null };
}

export async function redeemLink({ hub, visitor, input }: ICall<'redeemLink'>): IAnswer<'redeemLink'> {
  const { link_token, email, display_name } = input;
  await userOfLink(hub.store.db, link_token);
  const password_hash = await hashPassword(input.password);
  return changeAccess(hub, undefined, async ({ db }: IWrite): Promise<IHubSignIn> => {
    const user = await userOfLink(db, link_token);
    if (!user) {
      if (!email || !display_name)
        throw new HubError('validation_error', 'The first account needs an email and a display_name.');
      return signIn(db, visitor, await createUser(db, { email, display_name, password_hash }), input);
    }
    if ((email ?? user.email) !== user.email)
      throw new HubError('validation_error', 'This link is for another email address.');
    await setPassword(db, user, password_hash);
    if (display_name) await updateUser(db, user.id, { display_name });
    return signIn(db, visitor, { ...user, display_name: display_name ?? user.display_name }, input);
  });
}
