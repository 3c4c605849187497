import type { IHandlers, IRequester } from '../contracts/commands.ts';
import type { IClock } from '../system/clock.ts';
import type { IInboxPart } from './feature-store.ts';
import type { IStore } from './store/client.ts';
import type { IOperations, IStoreIdentity } from './store/protocol.ts';
import type { StoredEnvironments } from './stored-environments.ts';
import type { Dispatcher } from './threads/dispatcher.ts';
import type { ILedgerOperations } from './threads/ledger/operations.ts';
import type { IActionGate, IActionServices } from './threads/services.ts';
import type { WorktreeFolders } from './threads/worktree-folders.ts';
import type { IToolSet } from './tools/tool.ts';

/** What the core gives every feature. `Operations` are those of the feature's own `store.ts`, and of any that it calls. */
export interface ICore<Operations extends IOperations = Record<never, never>> extends Omit<IActionServices, 'store'> {
  store: IStore<ILedgerOperations & Operations> & IStoreIdentity;
  dispatcher: Dispatcher;
  folders: WorktreeFolders;
  stateRoot: string;
  clock: IClock;
  storedEnvironments: StoredEnvironments;
  /**
   * Sends requests with a person's rights, in the environment of the present work. It resolves once the controller takes
   * requests, and rejects if that cannot start.
   */
  ownRequester: Promise<IRequester>;
  /** Makes a host's storage maintenance wait for this work. */
  trackWork<Value>(work: Promise<Value>): Promise<Value>;
}

/**
 * The part of a feature that runs on the main thread: its request handlers and its hooks. The runtime calls each hook
 * on the features in the order in which it lists them.
 */
export interface IFeature {
  /** The requests that the feature answers. A request that no feature answers is a type error in the runtime. */
  handlers: Partial<IHandlers>;
  gate?: IActionGate;
  tools?: IToolSet;
  /** What of the feature's needs a person, is under way or has ended. It is also called as the controller closes. */
  inbox?(): Promise<IInboxPart>;
  /** Whether the controller must not exit for being idle. */
  hasWork?(): boolean;
  /** Deletes the feature's data that was last used before this time. */
  prune?(before: number): Promise<void>;
  /** Runs before the controller takes requests, when every thread is closed. */
  start?(): Promise<void>;
  /** The first step of a shutdown, while threads still run: take no new work, and finish whatever needs them. */
  stop?(): Promise<void>;
  /** The last step of a shutdown, when the agents have ended and the store is still open. */
  close?(): Promise<void>;
}
