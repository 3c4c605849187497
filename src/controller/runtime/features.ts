// The runtime's list of features on the main thread.

import type { IHandlers } from '../contracts/commands.ts';
import type { IApproval } from '../contracts/threads/approvals.ts';
import type { ICore, ICoreRequestKind, IFeature, IInboxPart } from '../core/index.ts';
import { createAccounts } from '../features/accounts/index.ts';
import { BrowserActions } from '../features/browser-actions/index.ts';
import { createCatalog } from '../features/catalog/index.ts';
import { Config } from '../features/config/index.ts';
import { createCosts } from '../features/costs/index.ts';
import { Handoffs } from '../features/handoffs/index.ts';
import { History } from '../features/history/index.ts';
import { Inbox } from '../features/inbox/index.ts';
import { Jobs } from '../features/jobs/index.ts';
import { Notifications } from '../features/notifications/index.ts';
import { Plans } from '../features/plans/index.ts';
import { ProgramTools } from '../features/program-tools/index.ts';
import { Retention } from '../features/retention/index.ts';
import { Schedules } from '../features/schedules/index.ts';
import { Captures } from '../features/snapshots/index.ts';
import { Tasks } from '../features/tasks/index.ts';
import { Uploads } from '../features/uploads/index.ts';
import { Worktrees } from '../features/worktrees/index.ts';
import type { IFoundation } from './foundation.ts';
import { mergeTables } from './merge.ts';
import type { IAllOperations } from './stores.ts';

/** The requests that the runtime answers itself, because they need the running controller or several features. */
type IRuntimeRequestKind = 'status' | 'stop' | 'http-open' | 'thread-detail' | 'agent-tool' | 'locks';

export interface IFeatures {
  /** The features, in the order in which they start, check each action and shut down. */
  list: readonly IFeature[];
  handlers: Omit<IHandlers, ICoreRequestKind | IRuntimeRequestKind>;
  /** The features whose own methods the runtime calls, besides their hooks. */
  named: {
    browserActions: BrowserActions;
    config: Config;
    handoffs: Handoffs;
    worktrees: Worktrees;
    retention: Retention;
    history: History;
    snapshots: Captures;
    programTools: ProgramTools;
    inbox: Inbox;
  };
}

export function createFeatures(
  core: ICore<IAllOperations>,
  { options, driver }: IFoundation,
  listPendingApprovals: () => Promise<IApproval[]>,
): IFeatures {
  const pruneFeatures = (before: number): Promise<unknown> =>
    Promise.all(list.map((feature: IFeature) => feature.prune?.(before)));
  const browserActions = new BrowserActions(core);
  const config = new Config(core);
  const plans = new Plans(core, options.coordinationRoot);
  const retention = new Retention({ ...core, journalEventLimit: options.journalEventLimit, pruneFeatures });
  const history = new History({ ...core, findOperatorInputs: (sent) => browserActions.findOperatorInputs(sent) });
  const worktrees = new Worktrees({ ...core, config, history });
  const handoffs = new Handoffs({ ...core, history, worktrees });
  const snapshots = new Captures({ ...core, driver, plans });
  const programTools = new ProgramTools(core);
  const jobs = new Jobs({ ...core, config, history, worktrees });
  const inbox = new Inbox({
    ...core,
    readParts: (): Promise<IInboxPart[]> => Promise.all(list.flatMap((feature: IFeature) => feature.inbox?.() ?? [])),
    listPendingApprovals,
  });
  const list = [
    browserActions,
    config,
    worktrees,
    plans,
    retention,
    history,
    new Tasks({ ...core, history, plans, worktrees }),
    snapshots,
    createCatalog(core),
    new Uploads(core),
    programTools,
    handoffs,
    createCosts(core),
    createAccounts(core),
    jobs,
    new Schedules({ ...core, jobs }),
    new Notifications({ ...core, config }),
    inbox,
  ];
  return {
    list,
    handlers: mergeTables(list.map(({ handlers }) => handlers)),
    named: { browserActions, config, handoffs, worktrees, retention, history, snapshots, programTools, inbox },
  };
}
