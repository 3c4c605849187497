import { HqError } from '../base/errors.ts';

/** The values that all the drivers bind alike. They disagree on booleans and `undefined`. */
export type ISqlValue = string | number | Uint8Array | null;

export interface IDatabase {
  exec(sql: string): void;
  run(sql: string, ...values: ISqlValue[]): void;
  get<Row>(sql: string, ...values: ISqlValue[]): Row | undefined;
  all<Row>(sql: string, ...values: ISqlValue[]): Row[];
  close(): void;
}

interface IStatement {
  run(...values: ISqlValue[]): unknown;
  get(...values: ISqlValue[]): unknown;
  all(...values: ISqlValue[]): unknown[];
}

interface IConnection {
  exec(sql: string): unknown;
  prepare(sql: string): IStatement;
  close(finalizeStatements?: boolean): unknown;
}

type IConnectionClass = new (path: string, options: { readOnly: boolean }) => IConnection;

/**
 * `@photostructure/sqlite` is `node:sqlite` as a prebuilt addon, for a Node that lacks it or warns about it. Its version
 * is pinned: this one needs only Node-API 8, though it asks for Node 22, and version 1 leaves a closed database open.
 */
export const SQLITE_DRIVERS = ['bun:sqlite', 'better-sqlite3', 'node:sqlite', '@photostructure/sqlite'] as const;
export type ISqliteDriver = (typeof SQLITE_DRIVERS)[number];

async function isUsable(driver: ISqliteDriver): Promise<boolean> {
  if (process.versions.bun || driver === 'bun:sqlite') return Boolean(process.versions.bun) && driver === 'bun:sqlite';
  if (driver === 'node:sqlite') return process.getBuiltinModule('node:sqlite') !== undefined;
  if (driver === 'better-sqlite3') {
    const installed = await import('better-sqlite3/package.json', { with: { type: 'json' } }).catch(() => null);
    // Version 13 of better-sqlite3 crashes the whole process below Node-API 10, and that cannot be caught.
    if (!installed || (Number.parseInt(installed.default.version, 10) >= 13 && Number(process.versions.napi) < 10))
      return false;
  }
  // An addon may have been built for another Node or another C library, so it is tried before it is chosen.
  return connect(':memory:', false, driver).then(
    (connection): boolean => {
      connection.close();
      return true;
    },
    () => false,
  );
}

/** The drivers to try when none is named, best first. */
function preferredDrivers(): ISqliteDriver[] {
  const hasLoadedBuiltIn = (process as { moduleLoadList?: string[] }).moduleLoadList?.includes('NativeModule sqlite');
  if (hasLoadedBuiltIn) return ['node:sqlite', ...SQLITE_DRIVERS];
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number);
  // In other versions of Node, loading node:sqlite may print a warning that it is experimental.
  const isBuiltInStable = major >= 26 || (major === 24 && minor >= 15);
  return isBuiltInStable
    ? [...SQLITE_DRIVERS]
    : [...SQLITE_DRIVERS.filter((driver) => driver !== 'node:sqlite'), 'node:sqlite'];
}

/**
 * Chooses the SQLite library. Two in one process do not see each other's locks, and corrupt a database that both open.
 * So a program that has loaded `node:sqlite`, or else has installed `better-sqlite3`, gets that one, unless it names
 * another.
 */
export async function chooseDriver(named?: ISqliteDriver): Promise<ISqliteDriver> {
  for (const driver of named ? [named] : preferredDrivers()) if (await isUsable(driver)) return driver;
  const problem = `Node ${process.versions.node} has no SQLite driver that it can load. Use Node 24, or install better-sqlite3@12 with this Node.`;
  throw new HqError(
    'JG_AGENT_HQ_UNAVAILABLE',
    named ? `The sqliteDriver ${named} cannot be used in this runtime.` : problem,
  );
}

async function connect(path: string, readonly: boolean, driver: ISqliteDriver): Promise<IConnection> {
  if (driver === 'bun:sqlite')
    return new (await import('bun:sqlite')).Database(path, readonly ? { readonly } : { create: true });
  if (driver === 'better-sqlite3') return new (await import('better-sqlite3')).default(path, { readonly });
  const library =
    driver === 'node:sqlite' ? process.getBuiltinModule('node:sqlite') : await import('@photostructure/sqlite');
  return new (library as { DatabaseSync: IConnectionClass }).DatabaseSync(path, { readOnly: readonly });
}

/** `@photostructure/sqlite` drops all text after a NUL. With the NUL replaced by U+FFFD, the rest is kept. */
function withoutNul(values: ISqlValue[]): ISqlValue[] {
  return values.map((value) => (typeof value === 'string' ? value.replaceAll('\0', '\ufffd') : value));
}

/** Opens a connection that caches each statement, so SQL must be constant text with `?` for every value, and nowhere else. */
export async function openDatabase(
  path: string,
  { readonly = false, driver }: { readonly?: boolean; driver?: ISqliteDriver | undefined } = {},
): Promise<IDatabase> {
  const chosen = driver ?? (await chooseDriver());
  const connection = await connect(path, readonly, chosen);
  const bind = chosen === '@photostructure/sqlite' ? withoutNul : (values: ISqlValue[]): ISqlValue[] => values;
  const statements = new Map<string, IStatement>();
  const prepare = (sql: string): IStatement => {
    const known = statements.get(sql);
    if (known) return known;
    // SQLite recompiles a statement at every run if a bare `?` could change its query plan, as with a partial index.
    // Writing `+?` prevents that.
    const statement = connection.prepare(sql.replaceAll('?', '+?'));
    statements.set(sql, statement);
    return statement;
  };
  return {
    exec: (sql: string): void => void connection.exec(sql),
    run: (sql: string, ...values: ISqlValue[]): void => void prepare(sql).run(...bind(values)),
    get: <Row>(sql: string, ...values: ISqlValue[]): Row | undefined =>
      (prepare(sql).get(...bind(values)) ?? undefined) as Row | undefined,
    all: <Row>(sql: string, ...values: ISqlValue[]): Row[] => prepare(sql).all(...bind(values)) as Row[],
    // Without the argument, bun:sqlite keeps the file open for as long as a statement lives.
    close: (): void => void connection.close(true),
  };
}

/** Runs `work` in one write transaction. */
export function inTransaction<Value>(db: IDatabase, work: () => Value): Value {
  db.run('BEGIN IMMEDIATE');
  try {
    const value = work();
    db.run('COMMIT');
    return value;
  } catch (error) {
    try {
      db.run('ROLLBACK');
    } catch {
      // SQLite has already rolled back, as it does when the disk is full.
    }
    throw error;
  }
}
