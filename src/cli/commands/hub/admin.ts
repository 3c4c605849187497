// The commands that work directly on a hub's database, whether or not a hub is serving it.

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
import { type IInvocation, printResult } from '../../framework/index.ts';
import { printLaidOut } from '../../terminal/index.ts';
import type { IDatabaseValues } from './flags.ts';
import { DEFAULT_HOST, DEFAULT_PORT, readStoreLocation } from './settings.ts';

const DEFAULT_URL = `http://${DEFAULT_HOST}:${DEFAULT_PORT}`;

/** Opens an existing hub's database. A mistyped folder or URL is an error, and nothing is created there. */
async function withStore<Value>(
  invocation: IInvocation<IDatabaseValues>,
  work: (store: Store) => Promise<Value>,
): Promise<Value> {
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

export async function user(
  invocation: IInvocation<
    IDatabaseValues & { action: 'add' | 'reset' | 'list'; email: string | undefined; name: string | undefined }
  >,
): Promise<undefined> {
  const { action, email, name } = invocation.values;
  if (action === 'list' && email === undefined)
    return printLaidOut(invocation, 'hub-users', { data: await withStore(invocation, listAccounts) });
  if (action === 'list' || email === undefined)
    throw invalidRequest('Use "hub user add EMAIL", "hub user reset EMAIL" or "hub user list".');
  const result = await withStore(invocation, (store: Store) =>
    action === 'add' ? addAccount(store, email, name, DEFAULT_URL) : resetAccount(store, email, DEFAULT_URL),
  );
  return printResult(
    invocation,
    'hub-user',
    result,
    () => `Give ${result.email} this link. It sets their password, once, within a day:\n${result.link}`,
  );
}

function backupPath(file: string): string {
  if (file === '-') throw invalidRequest('A backup is a file, and cannot be piped.');
  return resolve(file);
}

export async function backup(invocation: IInvocation<IDatabaseValues & { file: string }>): Promise<undefined> {
  const path = backupPath(invocation.values.file);
  const rows = await withStore(invocation, (store: Store) => backUp(store, path));
  return printResult(invocation, 'hub-backup', { path, rows }, () => `Wrote ${rows} rows to ${path}`);
}

export async function restoreBackup(invocation: IInvocation<IDatabaseValues & { file: string }>): Promise<undefined> {
  const path = backupPath(invocation.values.file);
  let rows = 0;
  const store = await Store.open(readStoreLocation(invocation), ignore, async (db: IDb): Promise<void> => {
    rows = await restore(db, path);
  });
  await store.engine.close();
  return printResult(invocation, 'hub-restore', { path, rows }, () => `Restored ${rows} rows from ${path}`);
}
