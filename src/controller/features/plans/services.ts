import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { ILog } from '../../../shared/node/log.ts';
import type { EventBus } from '../../core/events/event-bus.ts';
import type { IStore } from '../../core/store/client.ts';
import type { IStoreIdentity } from '../../core/store/protocol.ts';
import type { Dispatcher } from '../../core/threads/dispatcher.ts';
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
