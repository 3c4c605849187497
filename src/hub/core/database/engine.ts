// The interface that hides the differences between SQLite and PostgreSQL.

import type { Compilable, OperationNodeSource } from 'kysely';
import type { IDb } from './tables.ts';

/**
 * A change notification. It names what a commit may have changed: a session's log, or a runtime's list of requests.
 * `all` follows a change of access, or a time when notifications may have been missed. It carries no data, so the
 * receiver reads the database again.
 */
export type INotice = `session ${string}` | `runtime ${string}` | 'all';

/** The name of the exclusive lock. A transaction that takes it runs with no other locking transaction. */
export const WHOLE_HUB = '*';

export type IStatement = Compilable & OperationNodeSource;

export interface IEngine {
  readonly name: 'sqlite' | 'postgresql';
  readonly db: IDb;
  /** Takes a lock until the transaction ends. Two transactions with the same lock never overlap. */
  lock(transaction: IDb, name: string): Promise<void>;
  /** Runs two or more writes in one round trip, and returns the last one's rows. None may read what another writes. */
  executeAll(transaction: IDb, writes: IStatement[]): Promise<unknown[]>;
  /** Sends change notifications to the hub's other processes when the transaction commits. */
  announce(transaction: IDb, notices: INotice[]): Promise<void>;
  /** Subscribes to other processes' change notifications until the engine closes. */
  listen(onNotice: (notice: INotice) => void): Promise<void>;
  /** Runs reads against one consistent snapshot, without blocking writers. */
  snapshot<Value>(read: (db: IDb) => Promise<Value>): Promise<Value>;
  /** Removes leftover copies of deleted rows from the database's files, if the engine can. */
  purgeDeleted(): Promise<void>;
  close(): Promise<void>;
}
