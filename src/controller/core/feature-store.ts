import type { IDatabase } from '../../shared/node/sqlite.ts';
import type { IOperations } from './store/protocol.ts';
import type { ILedgerGate } from './threads/ledger/gate.ts';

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
