import type { ILog } from '../../shared/node/log.ts';
import type { ISqliteDriver } from '../../shared/node/sqlite.ts';
import type { IHandlers } from '../contracts/commands.ts';
import type { EventBus } from '../core/events/event-bus.ts';
import type { IOpenStore } from '../core/store/client.ts';
import { Dispatcher } from '../core/threads/dispatcher.ts';
import { actionHandlers } from '../core/threads/handlers.ts';
import type { ILedgerOperations } from '../core/threads/ledger/operations.ts';
import { ControllerRules } from '../core/threads/rules/controller-rules.ts';
import type { IActionServices } from '../core/threads/services.ts';
import { readThreadDetail } from '../core/threads/thread-detail.ts';
import { ThreadEnvironments } from '../core/threads/thread-environments.ts';
import { WorktreeFolders } from '../core/threads/worktree-folders.ts';
import { BrowserActions } from '../features/browser-actions/browser-actions.ts';
import type { IHostOperations } from '../features/browser-actions/records.ts';
import { catalogHandlers } from '../features/catalog/handlers.ts';
import { CatalogReader } from '../features/catalog/reader.ts';
import { Sessions } from '../features/history/history.ts';
import type { ISessionOperations } from '../features/history/records.ts';
import { Plans } from '../features/plans/plans.ts';
import type { IPlanOperations } from '../features/plans/store/operations.ts';
import type { IRetentionOperations } from '../features/retention/records.ts';
import { Retention } from '../features/retention/retention.ts';
import { Captures } from '../features/snapshots/captures.ts';
import type { ICollaborationOperations } from '../features/tasks/store/operations.ts';
import { Collaboration } from '../features/tasks/tasks.ts';
import { Uploads } from '../features/uploads/uploads.ts';
import type { IWorktreeOperations } from '../features/worktrees/records.ts';
import { Worktrees } from '../features/worktrees/worktrees.ts';
import type { ProviderRegistry } from '../providers/registry.ts';
import { listMachineLocks } from '../system/locks/machine.ts';
import { statePaths } from '../system/state-root.ts';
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
