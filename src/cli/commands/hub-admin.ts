import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { HqError, invalidRequest } from '../../contracts/errors.ts';
import { addAccount, listAccounts, resetAccount } from '../../hub/operator.ts';
import { backUp, restore } from '../../hub/store/backup.ts';
import { DATABASE_FILE } from '../../hub/store/sqlite.ts';
import { Store } from '../../hub/store/store.ts';
import type { IDb } from '../../hub/store/tables.ts';
import { ignore } from '../../platform/async.ts';
import type { Invocation } from '../command.ts';
import { DEFAULT_HOST, DEFAULT_PORT, readStoreLocation } from '../hub-flags.ts';
import { printResult } from '../output.ts';

const DEFAULT_URL = `http://${DEFAULT_HOST}:${DEFAULT_PORT}`;

/** Unless `mayCreate`, a mistyped folder is an error, and not a new, empty hub. */
async function withStore<Value>(
  invocation: Invocation,
  mayCreate: boolean,
  work: (store: Store) => Promise<Value>,
): Promise<Value> {
  const location = readStoreLocation(invocation);
  if (!mayCreate && !location.databaseUrl && !existsSync(join(location.directory, DATABASE_FILE)))
    throw new HqError(
      'JG_AGENT_HQ_NOT_FOUND',
      `There is no hub in ${location.directory}. Give its --data-dir or --database-url.`,
    );
  const store = await Store.open(location, ignore);
  try {
    return await work(store);
  } finally {
    await store.engine.close();
  }
}

export async function user(invocation: Invocation): Promise<undefined> {
  const [action, email] = [invocation.argument(0).toLowerCase(), invocation.positionals[1]];
  if (action === 'list' && email === undefined)
    return printResult(invocation, 'hub-users', { data: await withStore(invocation, false, listAccounts) });
  if (!['add', 'reset'].includes(action) || email === undefined)
    throw invalidRequest('Use "hub user add EMAIL", "hub user reset EMAIL" or "hub user list".');
  const result = await withStore(invocation, action === 'add', (store: Store) =>
    action === 'add'
      ? addAccount(store, email, invocation.text('name'), DEFAULT_URL)
      : resetAccount(store, email, DEFAULT_URL),
  );
  return printResult(
    invocation,
    'hub-user',
    result,
    () => `Give ${result.email} this link. It sets their password, once, within a day:\n${result.link}`,
  );
}

export async function backup(invocation: Invocation): Promise<undefined> {
  const path = resolve(invocation.argument(0));
  const rows = await withStore(invocation, false, (store: Store) => backUp(store, path));
  return printResult(invocation, 'hub-backup', { path, rows }, () => `Wrote ${rows} rows to ${path}`);
}

export async function restoreBackup(invocation: Invocation): Promise<undefined> {
  const path = resolve(invocation.argument(0));
  let rows = 0;
  const store = await Store.open(readStoreLocation(invocation), ignore, async (db: IDb): Promise<void> => {
    rows = await restore(db, path);
  });
  await store.engine.close();
  return printResult(invocation, 'hub-restore', { path, rows }, () => `Restored ${rows} rows from ${path}`);
}
