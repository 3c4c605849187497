// The "hub user" commands. They write to the database directly, so they work whether or not the hub is serving.

import { conflict, HqError } from '../../../shared/base/errors.ts';
import { parseInput } from '../../../shared/base/parse.ts';
import { DisplayNameSchema, EmailSchema } from '../../contracts/index.ts';
import {
  findUserByEmail,
  hasUsers,
  type IDb,
  type IUserRow,
  type IWrite,
  listUsers,
  readHubState,
  type Store,
  WHOLE_HUB,
} from '../../core/index.ts';
import { createLink } from './links.ts';
import { createUser } from './users.ts';

export interface IAccountLink {
  email: string;
  link: string;
}

async function linkFor(db: IDb, { id, email }: IUserRow, defaultUrl: string): Promise<IAccountLink> {
  const { public_url } = await readHubState(db);
  return { email, link: await createLink(db, public_url ?? defaultUrl, id) };
}

/**
 * Creates an account without a password, and a link that sets one. `defaultUrl` is used if the hub has never served.
 */
export function addAccount(
  store: Store,
  address: string,
  name: string | undefined,
  defaultUrl: string,
): Promise<IAccountLink> {
  const email = parseInput(EmailSchema, address, 'EMAIL');
  const display_name = parseInput(DisplayNameSchema, name ?? email.split('@')[0], '--name');
  return store.write(WHOLE_HUB, async ({ db }: IWrite): Promise<IAccountLink> => {
    if (await findUserByEmail(db, email))
      throw conflict(`${email} already has an account. Run "hub user reset" for a new link.`);
    return linkFor(db, await createUser(db, { email, display_name, password_hash: null }), defaultUrl);
  });
}

/** Creates a link that sets a new password. The old password works until the link is used. */
export function resetAccount(store: Store, address: string, defaultUrl: string): Promise<IAccountLink> {
  const email = parseInput(EmailSchema, address, 'EMAIL');
  return store.write(WHOLE_HUB, async ({ db }: IWrite): Promise<IAccountLink> => {
    const user = await findUserByEmail(db, email);
    if (!user) throw new HqError('JG_AGENT_HQ_NOT_FOUND', `${email} has no account. Run "hub user add" to create one.`);
    return linkFor(db, user, defaultUrl);
  });
}

export async function listAccounts({ db }: Store): Promise<{ email: string; name: string; hasPassword: boolean }[]> {
  const users = await listUsers(db);
  return users.map(({ email, display_name, password_hash }) => ({
    email,
    name: display_name,
    hasPassword: password_hash !== null,
  }));
}

/** Creates the link that makes the hub's first account, or returns null if there is an account already. */
export function createSetupLink(store: Store, hubUrl: string): Promise<string | null> {
  return store.write(WHOLE_HUB, async ({ db }: IWrite) => ((await hasUsers(db)) ? null : createLink(db, hubUrl, null)));
}
