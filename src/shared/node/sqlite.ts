import { HqError } from '../base/errors.ts';

/** The values that all three drivers bind alike. They disagree on booleans and `undefined`. */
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

export const SQLITE_DRIVERS = ['bun:sqlite', 'better-sqlite3', 'node:sqlite'] as const;
export type ISqliteDriver = (typeof SQLITE_DRIVERS)[number];

async function isUsable(driver: ISqliteDriver): Promise<boolean> {
  if (process.versions.bun || driver === 'bun:sqlite') return Boolean(process.versions.bun) && driver === 'bun:sqlite';
  if (driver === 'node:sqlite') return process.getBuiltinModule('node:sqlite') !== undefined;
  const installed = await import('better-sqlite3/package.json', { with: { type: 'json' } }).catch(() => null);
  // Version 13 of better-sqlite3 crashes the whole process below Node-API 10, and that cannot be caught.
  if (!installed || (Number.parseInt(installed.default.version, 10) >= 13 && Number(process.versions.napi) < 10))
    return false;
  // Version 12 is compiled for the one Node that installed it, so it is tried before it is chosen.
  return connect(':memory:', false, driver).then(
    (connection) => Boolean(connection.close()),
    () => false,
  );
}

/**
 * Chooses the SQLite library. Two in one process do not see each other's locks, and corrupt a database that both open.
 * So a program that has loaded `node:sqlite` gets that one, unless it names another.
 */
export async function chooseDriver(named?: ISqliteDriver): Promise<ISqliteDriver> {
  const hasLoadedBuiltIn = (process as { moduleLoadList?: string[] }).moduleLoadList?.includes('NativeModule sqlite');
  const candidates = named ? [named] : [...(hasLoadedBuiltIn ? (['node:sqlite'] as const) : []), ...SQLITE_DRIVERS];
  for (const driver of candidates) if (await isUsable(driver)) return driver;
  const problem = `Node ${process.versions.node} has no SQLite driver that it can load. Install better-sqlite3@12 with this Node, or use Node 24.`;
  throw new HqError(
    'JG_AGENT_HQ_UNAVAILABLE',
    named ? `The sqliteDriver ${named} cannot be used in this runtime.` : problem,
  );
}

async function connect(path: string, readonly: boolean, driver: ISqliteDriver): Promise<IConnection> {
  if (driver === 'bun:sqlite')
    return new (await import('bun:sqlite')).Database(path, readonly ? { readonly } : { create: true });
  if (driver === 'better-sqlite3') return new (await import('better-sqlite3')).default(path, { readonly });
  const { DatabaseSync } = process.getBuiltinModule('node:sqlite') as {
    DatabaseSync: new (path: string, options: { readOnly: boolean }) => IConnection;
  };
  return new DatabaseSync(path, { readOnly: readonly });
}

/** Opens a connection that caches each statement, so SQL must be constant text with `?` for every value, and nowhere else. */
export async function openDatabase(
  path: string,
  { readonly = false, driver }: { readonly?: boolean; driver?: ISqliteDriver | undefined } = {},
): Promise<IDatabase> {
  const connection = await connect(path, readonly, driver ?? (await chooseDriver()));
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
    run: (sql: string, ...values: ISqlValue[]): void => void prepare(sql).run(...values),
    get: <Row>(sql: string, ...values: ISqlValue[]): Row | undefined =>
      (prepare(sql).get(...values) ?? undefined) as Row | undefined,
    all: <Row>(sql: string, ...values: ISqlValue[]): Row[] => prepare(sql).all(...values) as Row[],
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
