import { HqError } from '../contracts/errors.ts';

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

async function connectOnNode(path: string, readonly: boolean): Promise<IConnection> {
  const installed = await import('better-sqlite3/package.json', { with: { type: 'json' } }).catch(() => null);
  // Version 13 crashes the whole process below Node-API 10, and that cannot be caught.
  if (installed && (Number.parseInt(installed.default.version, 10) < 13 || Number(process.versions.napi) >= 10)) {
    const { default: Database } = await import('better-sqlite3');
    return new Database(path, { readonly });
  }
  const builtIn = process.getBuiltinModule('node:sqlite') as
    | { DatabaseSync: new (path: string, options: { readOnly: boolean }) => IConnection }
    | undefined;
  if (builtIn) return new builtIn.DatabaseSync(path, { readOnly: readonly });
  throw new HqError(
    'JG_AGENT_HQ_UNAVAILABLE',
    `Node ${process.versions.node} has no SQLite driver that it can load. Install better-sqlite3@12, or use Node 24.`,
  );
}

async function connect(path: string, readonly: boolean): Promise<IConnection> {
  if (!process.versions.bun) return connectOnNode(path, readonly);
  const { Database } = await import('bun:sqlite');
  return new Database(path, readonly ? { readonly } : { create: true });
}

/** Opens a connection that caches each statement, so SQL must be constant text with `?` for every value. */
export async function openDatabase(
  path: string,
  { readonly = false }: { readonly?: boolean } = {},
): Promise<IDatabase> {
  const connection = await connect(path, readonly);
  const statements = new Map<string, IStatement>();
  const prepare = (sql: string): IStatement => {
    const statement = statements.get(sql) ?? connection.prepare(sql);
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
