import type { Dispatcher } from '../actions/dispatcher.ts';
import type { EventBus } from '../events/event-bus.ts';
import type { IEnvironment } from '../platform/environment.ts';
import type { ILog } from '../platform/log.ts';
import type { IStore } from '../store/client.ts';
import type { IStoreIdentity } from '../store/protocol.ts';
import type { IPlanOperations } from './store/operations.ts';

/** What the runtime gives this feature. */
export interface IPlanServices {
  store: IStore<IPlanOperations> & IStoreIdentity;
  bus: EventBus;
  transact: Dispatcher['transact'];
  allowedRoots: readonly string[];
  stateRoot: string;
  /** Where the metadata lock is. */
  coordinationRoot: string;
  runtimeEpoch: string;
  providerTimeoutMs: number;
  env: IEnvironment;
  log: ILog;
}
