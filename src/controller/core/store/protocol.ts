import type { IErrorBody } from '../../../shared/base/errors.ts';
import type { IDatabase, ISqliteDriver } from '../../../shared/node/sqlite.ts';

/** A feature's unit of storage work. It is synchronous, and all of it commits or none of it does. */
export type IOperation = (db: IDatabase, input: never) => unknown;
export type IOperations = Record<string, IOperation>;

export interface IStoreLocation {
  stateRoot: string;
  driver?: ISqliteDriver | undefined;
}

export interface IStoreIdentity {
  schemaHash: string;
  ledgerId: string;
  actionKey: Uint8Array;
  /** Describes damage that was found, and repaired, as the database opened. */
  warning?: string | undefined;
}

export type IStoreRequest = { id: number; name: string; input: unknown } | 'close';

export type IStoreReply =
  { id: number; output: unknown } | { id: number; error: IErrorBody; cause: string | undefined };

/** The ID of the reply that the worker sends, unasked, once the database is open. */
export const OPENING_ID = 0;
