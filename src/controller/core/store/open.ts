import { randomBytes, randomUUID } from 'node:crypto';
import { chmodSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HqError } from '../../../shared/base/errors.ts';
import { VERSION } from '../../../shared/node/build.ts';
import { checkPrivate, unlessMissing, writePrivateFile } from '../../../shared/node/files.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import { type IDatabase, type ISqliteDriver, inTransaction, openDatabase } from '../../../shared/node/sqlite.ts';
import { statePaths } from '../../system/state-root.ts';
import type { IStoreIdentity, IStoreLocation } from './protocol.ts';
import { hasTable } from './records.ts';

const KEY_BYTES = 32;
/**
 * The size to which the write-ahead log is truncated, after a large transaction or a stalled reader has made it grow.
 */
const WAL_BYTES = 8 * 1024 * 1024;
/** A host application's transaction blocks ours. A timeout would stop the controller, so we wait for a long time. */
export const BUSY_TIMEOUT = 'PRAGMA busy_timeout = 60000';

/** One step of the schema. Its place in the list, from 1, is its version. A released step never changes. */
export type IMigration = readonly string[];

export interface IStamp {
  version: number;
  schema_hash: string;
  key_fingerprint: string;
  package_version: string;
  ledger_id: string;
}

const STAMP_TABLE = `CREATE TABLE IF NOT EXISTS hq_schema (
  singleton INTEGER PRIMARY KEY CHECK (singleton = 1),
  version INTEGER NOT NULL,
  schema_hash TEXT NOT NULL,
  key_fingerprint TEXT NOT NULL,
  package_version TEXT NOT NULL,
  ledger_id TEXT NOT NULL
) STRICT`;

function schemaHash(migrations: readonly IMigration[]): string {
  return sha256(migrations.flat().join(';').replace(/\s+/g, ' '));
}

function storageInvalid(path: string, problem: string, cause?: unknown): HqError {
  return new HqError('JG_AGENT_HQ_STORAGE_INVALID', `${path} ${problem}. It was left unchanged.`, { cause });
}

/**
 * Reads the stamp (format and identity) of the database at this path, or null if it is empty. It opens the file
 * read-only, so a database that we refuse stays as it was.
 */
async function readStamp(path: string, driver: ISqliteDriver | undefined): Promise<Partial<IStamp> | null> {
  if (!existsSync(path)) return null;
  // Apple's SQLite, which Bun uses, cannot read a WAL database whose log a clean close has removed.
  if (process.platform === 'darwin') writeFileSync(`${path}-wal`, '', { flag: 'a', mode: 0o600 });
  let db: IDatabase | undefined;
  try {
    db = await openDatabase(path, { readonly: true, driver });
    db.exec(BUSY_TIMEOUT);
    const names = db.all<{ name: string }>('SELECT name FROM sqlite_master').map(({ name }) => name);
    if (names.length === 0) return null;
    return readStampRow(db);
  } catch (error) {
    throw error instanceof HqError ? error : storageInvalid(path, 'is damaged or is not a SQLite database', error);
  } finally {
    db?.close();
  }
}

export function checkStamp(
  path: string,
  stamp: Partial<IStamp>,
  migrations: readonly IMigration[],
): asserts stamp is IStamp {
  const { version = 0, package_version } = stamp;
  if (version >= 1 && version <= migrations.length && stamp.schema_hash === schemaHash(migrations.slice(0, version)))
    return;
  const writer = package_version ? `jg-agent-hq ${package_version}` : 'another jg-agent-hq version or another program';
  throw storageInvalid(
    path,
    `was written by ${writer}, in a schema that ${VERSION} does not know. Open it with its writer`,
  );
}

function loadActionKey(path: string, stamp: IStamp | null): Uint8Array {
  const key = unlessMissing((): Uint8Array => {
    checkPrivate(path, 'file');
    return readFileSync(path);
  });
  if (key?.length === KEY_BYTES && (!stamp || sha256(key) === stamp.key_fingerprint)) return key;
  if (stamp) {
    const problem = key ? 'is not the key of this database' : 'is missing';
    throw new HqError(
      'JG_AGENT_HQ_ACTION_KEY_UNAVAILABLE',
      `${path} ${problem}. Put back the key that was made with it.`,
    );
  }
  const fresh = randomBytes(KEY_BYTES);
  // A state root may lie in a Git checkout, and its secret key must not be committed.
  const ignoreFile = join(dirname(path), '.gitignore');
  if (!existsSync(ignoreFile)) writePrivateFile(ignoreFile, '*\n');
  writePrivateFile(path, fresh, { isDurable: true });
  return fresh;
}

/**
 * Throws what `openStateDatabase` would, and also for damage in any page, without writing. `copy` is read in place of
 * the database, and may be the database itself.
 */
export async function checkStateDatabase(
  stateRoot: string,
  copy: string,
  migrations: readonly IMigration[],
): Promise<void> {
  const paths = statePaths(stateRoot);
  let db: IDatabase | undefined;
  let stamp: Partial<IStamp>;
  try {
    db = await openDatabase(copy, { readonly: true });
    db.exec(BUSY_TIMEOUT);
    const verdict = db.get<{ quick_check: string }>('PRAGMA quick_check(1)')?.quick_check;
    if (verdict !== 'ok') throw new Error(verdict);
    if (!db.get('SELECT 1 FROM sqlite_master')) return;
    stamp = readStampRow(db);
  } catch (error) {
    throw error instanceof HqError
      ? error
      : storageInvalid(paths.database, 'is damaged or is not a SQLite database', error);
  } finally {
    db?.close();
  }
  checkStamp(paths.database, stamp, migrations);
  loadActionKey(paths.actionKey, stamp);
}

/**
 * Opens a state root's database. It checks the database's recorded format and identity, and the state root's key file,
 * before it opens the database for writing. It then applies the missing migrations, all or none.
 */
export async function openStateDatabase(
  { stateRoot, driver }: IStoreLocation,
  migrations: readonly IMigration[],
): Promise<{ db: IDatabase; identity: IStoreIdentity }> {
  const paths = statePaths(stateRoot);
  const found = await readStamp(paths.database, driver);
  let stamp: IStamp | null = null;
  if (found) {
    checkStamp(paths.database, found, migrations);
    stamp = found;
  }
  const actionKey = new Uint8Array(loadActionKey(paths.actionKey, stamp));
  const ledgerId = stamp?.ledger_id ?? randomUUID();
  const missing = migrations.slice(stamp?.version ?? 0);

  const db = await openDatabase(paths.database, { driver });
  try {
    // SQLite gives the write-ahead log the file mode of the database, so the mode is set before the log exists.
    chmodSync(paths.database, 0o600);
    // Incremental vacuum lets a prune shrink the file. It can be turned on only before the first table is made.
    if (!stamp) db.exec('PRAGMA auto_vacuum = incremental');
    db.exec(`${BUSY_TIMEOUT}; PRAGMA journal_mode = wal; PRAGMA synchronous = full; PRAGMA foreign_keys = on`);
    // On macOS a plain fsync stops at the drive's cache. Other systems ignore this.
    db.exec('PRAGMA fullfsync = on');
    // Each store call runs in a savepoint, for which SQLite copies the pages that the call changes. Without this, those
    // copies would spill into a temporary file.
    db.exec('PRAGMA temp_store = memory');
    db.exec(`PRAGMA journal_size_limit = ${WAL_BYTES}`);
    // Without this, the text of a delivered input would linger in the file's free pages.
    db.exec('PRAGMA secure_delete = on');
    if (missing.length > 0) {
      inTransaction(db, (): void => {
        for (const statement of [STAMP_TABLE, ...missing.flat()]) db.exec(statement);
        const row = [migrations.length, schemaHash(migrations), sha256(actionKey), VERSION, ledgerId];
        db.run('INSERT OR REPLACE INTO hq_schema VALUES (1, ?, ?, ?, ?, ?)', ...row);
      });
    }
  } catch (error) {
    db.close();
    throw error;
  }
  return { db, identity: { ledgerId, actionKey, schemaHash: schemaHash(migrations) } };
}

/** Gives the database a new identity, so that a client's retry can tell that it is not the ledger it wrote to. */
export function setLedgerId(db: IDatabase, ledgerId: string): void {
  db.run('UPDATE hq_schema SET ledger_id = ?', ledgerId);
}

/** The record of a database's format and identity. It is empty for a database that is not ours. */
export function readStampRow(db: IDatabase): Partial<IStamp> {
  return (hasTable(db, 'hq_schema') && db.get<Partial<IStamp>>('SELECT * FROM hq_schema')) || {};
}
