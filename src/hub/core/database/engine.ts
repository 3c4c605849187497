import type { Compilable, OperationNodeSource } from 'kysely';
import type { IDb } from './tables.ts';

/**
 * What a commit may have changed: the log of a session, or the work of a runtime. `all` is for a change of access, and
 * for when notices may have been missed. A notice only says where to look again.
 */
export type INotice = `session ${string}` | `runtime ${string}` | 'all';

/** The lock of a transaction that waits for every other, and holds every other up. */
export const WHOLE_HUB = '*';

export type IStatement = Compilable & OperationNodeSource;

/** All that differs between SQLite and PostgreSQL. */
export interface IEngine {
  readonly name: 'sqlite' | 'postgresql';
  readonly db: IDb;
  /** Begins a transaction's work. Two that name the same lock never overlap. */
  lock(transaction: IDb, name: string): Promise<void>;
  /** Runs two or more writes, in one exchange with a server, so none may read another's rows. Gives what the last returns. */
  executeAll(transaction: IDb, writes: IStatement[]): Promise<unknown[]>;
  /** Tells the hub's other processes, when the transaction commits. */
  announce(transaction: IDb, notices: INotice[]): Promise<void>;
  /** Starts to hear those, for as long as the engine is open. */
  listen(onNotice: (notice: INotice) => void): Promise<void>;
  /** Runs reads that all see one moment, and hold no writer up. */
  snapshot<Value>(read: (db: IDb) => Promise<Value>): Promise<Value>;
  /** Drops the copies of erased text that the engine still has, where it can. */
  purgeDeleted(): Promise<void>;
  close(): Promise<void>;
}
