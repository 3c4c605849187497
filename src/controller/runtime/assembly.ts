// Connects the core and the features, through the handlers and hooks that each feature offers.

import type { IHandlers, IRequester } from '../contracts/commands.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { IApproval } from '../contracts/threads/approvals.ts';
import {
  actionHandlers,
  ControllerRules,
  Dispatcher,
  type EventBus,
  type ICore,
  type IThreadHooks,
  StoredEnvironments,
  ThreadEnvironments,
  ToolGateway,
  WorktreeFolders,
} from '../core/index.ts';
import { SYSTEM_CLOCK } from '../system/clock.ts';
import { listMachineLocks } from '../system/locks/machine.ts';
import { statePaths } from '../system/state-root.ts';
import type { IFeatures } from './features.ts';
import { createFeatures } from './features.ts';
import type { IFoundation } from './foundation.ts';
import { Maintenance } from './maintenance.ts';
import { mergeTables } from './merge.ts';
import type { IAllOperations } from './stores.ts';
import { readThreadDetail } from './thread-detail.ts';

export interface IAssembly {
  core: ICore<IAllOperations>;
  features: IFeatures['named'];
  maintenance: Maintenance;
  /** Every handler but those that need the running controller itself. */
  handlers: Omit<IHandlers, 'status' | 'stop' | 'http-open'>;
  hasWork(): Promise<boolean>;
  start(): Promise<void>;
  /** Ends all work, and says whether every provider confirmed that it stopped. */
  close(): Promise<boolean>;
}

export function assemble(
  foundation: IFoundation,
  bus: EventBus,
  ownRequester: Promise<IRequester>,
  onFatal: (error: unknown) => void,
): IAssembly {
  const { options, driver: _driver, ...base } = foundation;
  const { stateRoot, store, registry, providerTimeoutMs } = base;
  const maintenance = new Maintenance(store, bus, providerTimeoutMs);
  const services = {
    ...base,
    bus,
    onFatal,
    allowedRoots: options.allowedRoots,
    attachmentRoots: [...options.allowedRoots, statePaths(stateRoot).uploads],
    threadEnvironments: new ThreadEnvironments(registry, store.actionKey),
    rules: new ControllerRules(store, options.rules),
    hooks: (): IThreadHooks => hooks,
  };
  const dispatcher = new Dispatcher(services);
  const core: ICore<IAllOperations> = {
    ...services,
    dispatcher,
    folders: new WorktreeFolders(),
    clock: options.clock ?? SYSTEM_CLOCK,
    storedEnvironments: new StoredEnvironments(stateRoot, store.actionKey),
    ownRequester,
    trackWork: (work) => maintenance.track(work),
  };

  const listPendingApprovals = async (): Promise<IApproval[]> =>
    (await handlers.approvals({ kind: 'approvals', state: 'pending', limit: LIMITS.pageSize })).data;
  const { list, named: features, handlers: featureHandlers } = createFeatures(core, foundation, listPendingApprovals);
  const toolSets = (options.agentTools ?? true) ? list.flatMap((feature) => feature.tools ?? []) : [];
  const tools = new ToolGateway(core, toolSets, (call, caller) => features.programTools.run(call, caller));
  registry.offerTools(tools);
  const hooks: IThreadHooks = {
    gates: list.flatMap(({ gate }) => gate ?? []),
    access: features.history,
    files: features.worktrees,
    config: features.config,
    briefs: features.handoffs,
    tools,
  };
  const handlers = mergeTables([actionHandlers(dispatcher, services), featureHandlers]);

  return {
    core,
    features,
    maintenance,
    handlers: {
      ...handlers,
      'thread-detail': (request) => readThreadDetail(handlers, features.inbox, request),
      'agent-tool': (request, signal) => tools.callWithToken(request, signal),
      locks: async () => listMachineLocks(registry.environments.own),
    },
    hasWork: async (): Promise<boolean> =>
      (await store.call('hasWork', undefined)) || list.some((feature) => feature.hasWork?.()),
    start: async (): Promise<void> => {
      await core.rules.start();
      for (const feature of list) await feature.start?.();
    },
    close: async (): Promise<boolean> => {
      await Promise.all(list.map((feature) => feature.stop?.()));
      await dispatcher.shutDown();
      const haveProvidersStopped = await registry.close();
      await Promise.all([tools.close(), ...list.map((feature) => feature.close?.())]);
      return haveProvidersStopped;
    },
  };
}
