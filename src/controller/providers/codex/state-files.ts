// Codex saves each session as a "rollout", a file of JSON lines, and lists sessions from an index of them in SQLite.
// It has no request that says what the index lacks, so these functions look at the files. They never write.

import { readdir, readFile, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { type IDatabase, openDatabase } from '../../../shared/node/sqlite.ts';
import { codexHome } from './cli.ts';

const INDEX_NAME = /^state_\d+\.sqlite$/;
const ROLLOUT_NAME = /rollout-[\dT-]{19}-([\da-f-]{36})[^/]*\.jsonl(\.zst)?$/;
const SQLITE_HOME_SETTING = /^\s*sqlite_home\s*=\s*["']([^"'\n]+)["']/m;

export interface IRolloutFile {
  threadId: string;
  /** The rollout's path, relative to Codex's home. Codex indexes rollouts in the order of these paths. */
  path: string;
}

/** How far Codex is with building its index from nothing. */
export interface IBackfill {
  status: string;
  /** The path of the last rollout that is done. */
  watermark: string | null;
  /** The time of the last progress, in Unix seconds. */
  updatedAt: number;
}

export async function listRollouts(
  env: IEnvironment,
  folder: 'sessions' | 'archived_sessions',
): Promise<IRolloutFile[]> {
  const names = await readdir(join(codexHome(env), folder), { recursive: true }).catch(() => []);
  return names.flatMap((name): IRolloutFile[] => {
    const threadId = ROLLOUT_NAME.exec(name)?.[1];
    return threadId ? [{ threadId, path: `${folder}/${name}` }] : [];
  });
}

/** Adds each file's size, which is 0 for one that is gone. */
export function withSizes(env: IEnvironment, files: IRolloutFile[]): Promise<(IRolloutFile & { bytes: number })[]> {
  const home = codexHome(env);
  return Promise.all(
    files.map(async (file) => ({ ...file, bytes: (await stat(join(home, file.path)).catch(() => null))?.size ?? 0 })),
  );
}

/** Runs a query on Codex's index. Null when there is no index, or none that we understand. */
async function queryIndex<Value>(env: IEnvironment, query: (db: IDatabase) => Value): Promise<Value | null> {
  const home = codexHome(env);
  const config = await readFile(join(home, 'config.toml'), 'utf8').catch(() => '');
  const configured = SQLITE_HOME_SETTING.exec(config)?.[1]?.replace(/^~(?=\/)/, env.HOME || homedir());
  const folder = resolve(home, configured || env.CODEX_SQLITE_HOME || '.');
  let db: IDatabase | undefined;
  try {
    const names = (await readdir(folder)).filter((name) => INDEX_NAME.test(name));
    const newest = names.sort((a, b) => a.length - b.length || (a < b ? -1 : 1)).at(-1);
    if (!newest) return null;
    db = await openDatabase(join(folder, newest), { readonly: true });
    db.exec('PRAGMA busy_timeout = 100');
    return query(db);
  } catch {
    return null;
  } finally {
    db?.close();
  }
}

export function readBackfill(env: IEnvironment): Promise<IBackfill | null> {
  const sql = 'SELECT status, last_watermark AS watermark, updated_at AS updatedAt FROM backfill_state';
  return queryIndex(env, (db) => db.get<IBackfill>(sql) ?? null);
}

export function readIndexedIds(env: IEnvironment): Promise<Set<string> | null> {
  return queryIndex(env, (db) => new Set(db.all<{ id: string }>('SELECT id FROM threads').map(({ id }) => id)));
}
