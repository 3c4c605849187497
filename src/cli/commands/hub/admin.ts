import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import {
  addAccount,
  backUp,
  DATABASE_FILE,
  type IDb,
  listAccounts,
  migrate,
  resetAccount,
  restore,
  Store,
} from '../../../hub/entries/admin.ts';
import { ignore } from '../../../shared/base/async.ts';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';
import { printResult } from '../../framework/output.ts';
import { DEFAULT_HOST, DEFAULT_PORT, readStoreLocation } from './settings.ts';

const DEFAULT_URL = `http://${DEFAULT_HOST}:${DEFAULT_PORT}`;

/** A mistyped folder or database is an error, and is left as it was. */
async function withStore<Value>(invocation: Invocation, work: (store: Store) => Promise<Value>): Promise<Value> {
  const location = readStoreLocation(invocation);
  const missing = new HqError(
    'JG_AGENT_HQ_NOT_FOUND',
    `There is no hub in ${location.databaseUrl ? 'that database' : location.directory}. Give its --data-dir or --database-url, or start one with "hub serve".`,
  );
  if (!location.databaseUrl && !existsSync(join(location.directory, DATABASE_FILE))) throw missing;
  const store = await Store.open(location, ignore, async (db: IDb): Promise<void> => {
    if ((await migrate(db)) === 0) throw missing;
  });
  try {
    return await work(store);
  } finally {
    await store.engine.close();
  }
}

export async function user(invocation: Invocation): Promise<undefined> {
  const [action, email] = [invocation.argument(0).toLowerCase(), invocation.positionals[1]];
  if (action === 'list' && email === undefined)
    return printResult(invocation, 'hub-users', { data: await withStore(invocation, listAccounts) });
  if (!['add', 'reset'].includes(action) || email === undefined)
    throw invalidRequest('Use "hub user add EMAIL", "hub user reset EMAIL" or "hub user list".');
  const result = await withStore(invocation, (store: Store) =>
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

function backupPath(invocation: Invocation): string {
  if (invocation.argument(0) === '-') throw invalidRequest('A backup is a file, and cannot be piped.');
  return resolve(invocation.argument(0));
}

export async function backup(invocation: Invocation): Promise<undefined> {
  const path = backupPath(invocation);
  const rows = await withStore(invocation, (store: Store) => backUp(store, path));
  return printResult(invocation, 'hub-backup', { path, rows }, () => `Wrote ${rows} rows to ${path}`);
}

export async function restoreBackup(invocation: Invocation): Promise<undefined> {
  const path = backupPath(invocation);
  let rows = 0;
  const store = await Store.open(readStoreLocation(invocation), ignore, async (db: IDb): Promise<void> => {
    rows = await restore(db, path);
  });
  await store.engine.close();
  return printResult(invocation, 'hub-restore', { path, rows }, () => `Restored ${rows} rows from ${path}`);
}
