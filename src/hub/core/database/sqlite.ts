// The SQLite engine, for a hub that runs as one process.

import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { Kysely, type SqliteDatabase, SqliteDialect, type SqliteStatement, sql } from 'kysely';
import { HqError } from '../../../shared/base/errors.ts';
import { ensurePrivateDirectory } from '../../../shared/node/files.ts';
import { tryKernelLock } from '../../../shared/node/kernel-lock.ts';
import { type IDatabase, type ISqlValue, openDatabase } from '../../../shared/node/sqlite.ts';
import type { IEngine, IStatement } from './engine.ts';
import type { IDb, ITables } from './tables.ts';

export const DATABASE_FILE = 'hub.sqlite';

/**
 * Adapts our SQLite wrapper to Kysely. It reports no count of changed rows: queries use `returning` on both engines.
 */
function forKysely(database: IDatabase): SqliteDatabase {
  return {
    close: (): void => database.close(),
    prepare: (text: string): SqliteStatement => ({
      reader: /^(select|pragma) | returning /i.test(text),
      all: (values: readonly unknown[]): unknown[] => database.all(text, ...(values as ISqlValue[])),
      iterate: (values: readonly unknown[]) => database.all(text, ...(values as ISqlValue[])).values(),
      run(values: readonly unknown[]): ReturnType<SqliteStatement['run']> {
        // "hub user" writes from another process. A deferred transaction would fail on meeting it, instead of waiting.
        database.run(text === 'begin' ? 'begin immediate' : text, ...(values as ISqlValue[]));
        return { changes: 0, lastInsertRowid: 0 };
      },
    }),
  };
}

export async function openSqlite(directory: string): Promise<IEngine> {
  ensurePrivateDirectory(directory);
  const path = join(directory, DATABASE_FILE);
  const database = await openDatabase(path);
  chmodSync(path, 0o600);
  const pragmas = ['busy_timeout = 10000', 'journal_mode = WAL', 'synchronous = FULL', 'fullfsync = ON'];
  for (const pragma of [...pragmas, 'foreign_keys = ON', 'secure_delete = ON']) database.exec(`PRAGMA ${pragma}`);
  // Kysely runs one transaction at a time on this single connection, so `lock` has nothing to do.
  const db = new Kysely<ITables>({ dialect: new SqliteDialect({ database: forKysely(database) }) });
  let release: (() => void) | null = null;
  return {
    name: 'sqlite',
    db,
    lock: (): Promise<void> => Promise.resolve(),
    async executeAll(transaction: IDb, writes: IStatement[]): Promise<unknown[]> {
      let rows: unknown[] = [];
      for (const write of writes) rows = (await transaction.executeQuery(write)).rows;
      return rows;
    },
    announce: (): Promise<void> => Promise.resolve(),
    async listen(): Promise<void> {
      release = await tryKernelLock(join(directory, 'hub.lock'));
      if (!release) {
        const message = `Another hub is serving ${directory}. Several processes need PostgreSQL: see --database-url.`;
        throw new HqError('JG_AGENT_HQ_UNAVAILABLE', message);
      }
    },
    snapshot: <Value>(read: (db: IDb) => Promise<Value>): Promise<Value> =>
      db.connection().execute(async (connection: IDb): Promise<Value> => {
        await sql`begin deferred`.execute(connection);
        return read(connection).finally(() => sql`commit`.execute(connection));
      }),
    async purgeDeleted(): Promise<void> {
      // Skip the checkpoint rather than wait for a running backup. A later purge, or closing, then empties the WAL.
      for (const pragma of ['busy_timeout = 0', 'wal_checkpoint(TRUNCATE)', 'busy_timeout = 10000'])
        await sql.raw(`pragma ${pragma}`).execute(db);
    },
    async close(): Promise<void> {
      await db.destroy();
      release?.();
    },
  };
}
