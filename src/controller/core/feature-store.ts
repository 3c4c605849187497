import type { IDatabase } from '../../shared/node/sqlite.ts';
import type { IInboxItem, IInboxWork } from '../contracts/inbox/inbox.ts';
import type { IOperations } from './store/protocol.ts';
import type { ILedgerGate } from './threads/ledger/gate.ts';

/** One feature's share of the inbox. An entry with an `owner` is shown only to that operator. */
export interface IInboxPart {
  waiting: (IInboxItem & { owner?: string })[];
  working?: (IInboxWork & { owner?: string })[];
  ended?: (IInboxWork & { owner?: string })[];
  /** The IDs of the threads and inputs that the feature speaks for, so that their turns are not listed as well. */
  covers?: string[];
}

/**
 * Adjusts a feature's records in a database that may be out of date, such as a restored snapshot, so that the
 * controller can safely run on them.
 */
export type IRestoreStep = (db: IDatabase) => void;

/**
 * The part of a feature that runs in the database's worker thread: its database operations, its hooks into the ledger's
 * commits, and its adjustments to a restored database.
 */
export interface IFeatureStore {
  /**
   * The feature's database operations, each of which runs as one transaction. Their names must differ from those of
   * every other feature.
   */
  operations: IOperations;
  gate?: ILedgerGate;
  restore?: IRestoreStep;
}
