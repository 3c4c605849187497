import type { Dispatcher } from '../actions/dispatcher.ts';
import type { ILedgerOperations } from '../actions/ledger/operations.ts';
import type { ThreadEnvironments } from '../actions/thread-environments.ts';
import type { EventBus } from '../events/event-bus.ts';
import type { Plans } from '../plans/plans.ts';
import type { ILog } from '../platform/log.ts';
import type { ProviderRegistry } from '../providers/registry.ts';
import type { Sessions } from '../sessions/sessions.ts';
import type { IStore } from '../store/client.ts';
import type { IStoreIdentity } from '../store/protocol.ts';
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
