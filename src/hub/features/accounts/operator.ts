import { conflict, HqError } from '../../../shared/base/errors.ts';
import { parseInput } from '../../../shared/base/parse.ts';
import { DisplayNameSchema, EmailSchema } from '../../contracts/inputs.ts';
import { WHOLE_HUB } from '../../core/database/engine.ts';
import type { IWrite, Store } from '../../core/database/store.ts';
import type { IDb, IUserRow } from '../../core/database/tables.ts';
import { createLink } from './links.ts';
import { createUser, findUser } from './users.ts';

// What "hub user" does. It writes to the database itself, so it works whether or not the hub is serving.

export interface IAccountLink {
  email: string;
  link: string;
}

async function linkFor(db: IDb, { id, email }: IUserRow, defaultUrl: string): Promise<IAccountLink> {
  const { public_url } = await db.selectFrom('hub_state').select('public_url').executeTakeFirstOrThrow();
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
    if (await findUser(db, email)) throw conflict(`${email} has an account. "hub user reset" gives it a new link.`);
    return linkFor(db, await createUser(db, { email, display_name, password_hash: null }), defaultUrl);
  });
}

export function resetAccount(store: Store, address: string, defaultUrl: string): Promise<IAccountLink> {
  const email = parseInput(EmailSchema, address, 'EMAIL');
  return store.write(WHOLE_HUB, async ({ db }: IWrite): Promise<IAccountLink> => {
    const user = await findUser(db, email);
    if (!user) throw new HqError('JG_AGENT_HQ_NOT_FOUND', `${email} has no account. "hub user add" makes one.`);
    return linkFor(db, user, defaultUrl);
  });
}

export async function listAccounts({ db }: Store): Promise<{ email: string; name: string; hasPassword: boolean }[]> {
  const users = await db.selectFrom('users').selectAll().orderBy('email').execute();
  return users.map(({ email, display_name, password_hash }) => ({
    email,
    name: display_name,
    hasPassword: password_hash !== null,
  }));
}
