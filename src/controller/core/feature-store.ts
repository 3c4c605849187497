import type { IDatabase } from '../../shared/node/sqlite.ts';
import type { IOperations } from './store/protocol.ts';
import type { ILedgerGate } from './threads/ledger/gate.ts';

/** Makes records safe when the world may have gone on without them, as after a snapshot's restore. */
export type IRestoreStep = (db: IDatabase) => void;

/** A feature, as the runtime sees it in the store worker. */
export interface IFeatureStore {
  /** Each runs as one transaction. Their names must differ from those of every other feature. */
  operations: IOperations;
  gate?: ILedgerGate;
  restore?: IRestoreStep;
}
