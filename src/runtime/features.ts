import { Dispatcher } from '../actions/dispatcher.ts';
import { actionHandlers } from '../actions/handlers.ts';
import type { ILedgerOperations } from '../actions/ledger/operations.ts';
import { ControllerRules } from '../actions/rules/controller-rules.ts';
import type { IActionServices } from '../actions/services.ts';
import { ThreadEnvironments } from '../actions/thread-environments.ts';
import { WorktreeFolders } from '../actions/worktree-folders.ts';
import { catalogHandlers } from '../catalog/handlers.ts';
import { CatalogReader } from '../catalog/reader.ts';
import { Collaboration } from '../collaboration/collaboration.ts';
import type { ICollaborationOperations } from '../collaboration/store/operations.ts';
import type { IHandlers } from '../contracts/commands.ts';
import type { EventBus } from '../events/event-bus.ts';
import { BrowserActions } from '../host/browser-actions.ts';
import type { IHostOperations } from '../host/records.ts';
import { readThreadDetail } from '../host/thread-detail.ts';
import { Uploads } from '../host/uploads.ts';
import { listMachineLocks } from '../locks/machine.ts';
import { Plans } from '../plans/plans.ts';
import type { IPlanOperations } from '../plans/store/operations.ts';
import type { ILog } from '../platform/log.ts';
import type { ISqliteDriver } from '../platform/sqlite.ts';
import { statePaths } from '../platform/state-root.ts';
import type { ProviderRegistry } from '../providers/registry.ts';
import type { IRetentionOperations } from '../retention/records.ts';
import { Retention } from '../retention/retention.ts';
import type { ISessionOperations } from '../sessions/records.ts';
import { Sessions } from '../sessions/sessions.ts';
import { Captures } from '../snapshots/captures.ts';
import type { IOpenStore } from '../store/client.ts';
import type { IWorktreeOperations } from '../worktrees/records.ts';
import { Worktrees } from '../worktrees/worktrees.ts';
import { Maintenance } from './maintenance.ts';
import type { IMaintenanceOperations } from './maintenance-check.ts';
import type { IAgentHqOptions } from './options.ts';

export type IOperations = ILedgerOperations &
  ISessionOperations &
  IPlanOperations &
  ICollaborationOperations &
  IRetentionOperations &
  IWorktreeOperations &
  IHostOperations &
  IMaintenanceOperations;

/** What exists before any feature does. */
export interface IFoundation {
  stateRoot: string;
  runtimeEpoch: string;
  options: IAgentHqOptions;
  providerTimeoutMs: number;
  driver: ISqliteDriver;
  registry: ProviderRegistry;
  store: IOpenStore<IOperations>;
  log: ILog;
}

export interface IFeatures {
  handlers: Omit<IHandlers, 'status' | 'stop' | 'http-open'>;
  rules: ControllerRules;
  sessions: Dispatcher['sessions'];
  threadEnvironments: ThreadEnvironments;
  maintenance: Maintenance;
  retention: Retention;
  captures: Captures;
  browserActions: BrowserActions;
  start(): Promise<void>;
  /** Ends all their work, and says whether every provider confirmed that it stopped. */
  close(): Promise<boolean>;
}

/** Wires the features to each other. */
export function createFeatures(foundation: IFoundation, bus: EventBus, onFatal: (error: unknown) => void): IFeatures {
  const { options, driver, ...base } = foundation;
  const { stateRoot, store, registry, providerTimeoutMs } = base;
  const { allowedRoots, coordinationRoot = stateRoot, journalEventLimit } = options;
  const paths = statePaths(stateRoot);
  const rules = new ControllerRules(store, options.rules);
  const env = registry.environments.own;
  const threadEnvironments = new ThreadEnvironments(registry, store.actionKey);
  const services = { ...base, bus, allowedRoots, threadEnvironments, folders: new WorktreeFolders() };
  const worktrees = new Worktrees(services);
  const sessions = new Sessions({ ...services, findOperatorInputs: (sent) => store.call('matchOperatorInputs', sent) });
  const plans: Plans = new Plans({
    ...services,
    coordinationRoot,
    env,
    transact: (lane, commit) => dispatcher.transact(lane, commit),
  });
  const wiring: IActionServices = {
    ...services,
    access: sessions,
    gate: plans.gate,
    files: worktrees,
    attachmentRoots: [...allowedRoots, paths.uploads],
    rules,
    onFatal,
  };
  const dispatcher = new Dispatcher(wiring);
  const collaboration = new Collaboration({ ...services, dispatcher, sessions, plans, worktrees, onFatal });
  const retention = new Retention({ ...services, journalEventLimit, cacheDirectory: paths.cache });
  const maintenance = new Maintenance(store, bus, providerTimeoutMs);
  const captures = new Captures({ stateRoot, allowedRoots, driver, plans, track: (work) => maintenance.track(work) });
  if (options.agentTools ?? true) registry.agentToolsFor = (provider) => collaboration.toolsFor(provider);
  const browserActions = new BrowserActions(services);
  const uploads = new Uploads(paths.uploads);
  const threadHandlers = { ...plans.handlers, ...actionHandlers(dispatcher, wiring) };
  return {
    handlers: {
      ...collaboration.handlers,
      ...threadHandlers,
      'thread-detail': (request) => readThreadDetail(threadHandlers, request),
      upload: (request) => uploads.store(request),
      ...catalogHandlers(new CatalogReader(wiring, dispatcher.sessions)),
      ...sessions.handlers,
      ...worktrees.handlers,
      prune: async ({ olderThanMs }) => {
        const [result] = await Promise.all([
          retention.prune(olderThanMs),
          worktrees.prune(Date.now() - olderThanMs + 1),
        ]);
        return result;
      },
      'snapshot-create': (request) => captures.answer(request),
      locks: async () => listMachineLocks(env),
    },
    rules,
    sessions: dispatcher.sessions,
    threadEnvironments,
    maintenance,
    retention,
    captures,
    browserActions,
    start: async (): Promise<void> => {
      await Promise.all([rules.start(), plans.start(), worktrees.start()]);
      await retention.trimJournal();
      await sessions.start(dispatcher, (session) => collaboration.terminalClosed(session));
      await collaboration.start();
    },
    close: async (): Promise<boolean> => {
      await browserActions.close();
      await Promise.all([dispatcher.shutDown(), sessions.close(), captures.close()]);
      const haveProvidersStopped = await registry.close();
      await Promise.all([collaboration.close(), plans.close()]);
      return haveProvidersStopped;
    },
  };
}
