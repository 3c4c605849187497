import type { ILog } from '../../../shared/node/log.ts';
import type { EventBus } from '../../core/events/event-bus.ts';
import type { IStore } from '../../core/store/client.ts';
import type { IStoreIdentity } from '../../core/store/protocol.ts';
import type { Dispatcher } from '../../core/threads/dispatcher.ts';
import type { ILedgerOperations } from '../../core/threads/ledger/operations.ts';
import type { ThreadEnvironments } from '../../core/threads/thread-environments.ts';
import type { ProviderRegistry } from '../../providers/registry.ts';
import type { Sessions } from '../history/history.ts';
import type { Plans } from '../plans/plans.ts';
import type { Worktrees } from '../worktrees/worktrees.ts';
import type { ICollaborationOperations } from './store/operations.ts';

/** What the runtime gives this feature. */
export interface ICollaborationServices {
  store: IStore<ILedgerOperations & ICollaborationOperations> & IStoreIdentity;
  bus: EventBus;
  registry: ProviderRegistry;
  threadEnvironments: ThreadEnvironments;
  dispatcher: Dispatcher;
  sessions: Sessions;
  plans: Plans;
  worktrees: Worktrees;
  allowedRoots: readonly string[];
  stateRoot: string;
  runtimeEpoch: string;
  log: ILog;
  /** Stops the controller. */
  onFatal(error: unknown): void;
}
