import { conflict, HqError } from '../../../shared/base/errors.ts';
import { parseInput } from '../../../shared/base/parse.ts';
import { DisplayNameSchema, EmailSchema } from '../../contracts/index.ts';
import type { IDb, IUserRow, IWrite, Store } from '../../core/index.ts';
import { findUserByEmail, hasUsers, listUsers, readHubState, WHOLE_HUB } from '../../core/index.ts';
import { createLink } from './links.ts';
import { createUser } from './users.ts';

// What "hub user" does. It writes to the database itself, so it works whether or not the hub is serving.

export interface IAccountLink {
  email: string;
  link: string;
}

async function linkFor(db: IDb, { id, email }: IUserRow, defaultUrl: string): Promise<IAccountLink> {
  const { public_url } = await readHubState(db);
  return { email, link: await createLink(db, public_url ?? defaultUrl, id) };
}

/** `defaultUrl` starts the link when the hub has never served. */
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
      throw conflict(`${email} has an account. "hub user reset" gives it a new link.`);
    return linkFor(db, await createUser(db, { email, display_name, password_hash: null }), defaultUrl);
  });
}

export function resetAccount(store: Store, address: string, defaultUrl: string): Promise<IAccountLink> {
  const email = parseInput(EmailSchema, address, 'EMAIL');
  return store.write(WHOLE_HUB, async ({ db }: IWrite): Promise<IAccountLink> => {
    const user = await findUserByEmail(db, email);
    if (!user) throw new HqError('JG_AGENT_HQ_NOT_FOUND', `${email} has no account. "hub user add" makes one.`);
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
