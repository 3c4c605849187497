import { isDeepStrictEqual } from 'node:util';
import { quote } from 'shell-quote';
import { ignore } from '../../../shared/base/async.ts';
import { derivedUuid } from '../../../shared/node/hash.ts';
import type { IMilestone, IPlanStatus } from '../../contracts/plans/records.ts';
import type { IExecutionContext, IPlanCheck } from '../../contracts/plans/values.ts';
import type { IWorktreeOption } from '../../contracts/worktrees/worktrees.ts';
import type { HqClient } from '../sdk/client.ts';
import type { ITurnOutcome } from '../sdk/outcome.ts';
import type { Plan } from '../sdk/plan.ts';
import type { ISkillInvocation, Thread } from '../sdk/thread.ts';
import type { Turn } from '../sdk/turn.ts';
import type { IWaitOptions } from '../sdk/turn-wait.ts';
import { type IFailedCheck, runChecks } from './checks.ts';
import { claimCheckout } from './evidence.ts';
import type { ITurnFollower, IWorkflowOptions } from './options.ts';
import { createPlanThread, type IPlanAgentOptions, requireSkills } from './plan-thread.ts';
import { mendPrompt, quotePlan, workPrompt } from './prompts.ts';

/** The options of `runPlan`. The handlers and `timeoutMs` apply to each turn. */
export interface IRunPlanOptions extends IPlanAgentOptions, IWorkflowOptions, IWaitOptions {
  /** Shell commands that must succeed in the workspace after each milestone. They are recorded as its evidence. */
  checks: readonly string[];
  /** The milestones to carry out, by number or ID. All that are unfinished unless set. */
  milestones?: readonly (string | number)[] | undefined;
  /** A skill, such as `jg-execute`, that starts each milestone in place of the built-in prompt. */
  skill?: string | undefined;
  /** Replaces the wait for each turn, for a caller that shows the turn's events. */
  followTurn?: ITurnFollower | undefined;
  /** Has the work done in worktrees. Each milestone's starts from the files of the one before, so the last has all the work. */
  worktree?: IWorktreeOption | undefined;
  /** Called before a turn is sent or joined. If it throws, so does the run. */
  beforeTurn?: ((turn: IPlannedTurn) => Promise<void>) | undefined;
}

/** A turn that a run of a plan is about to send, or to join. */
export interface IPlannedTurn {
  threadId: string;
  actionId: string;
  /** Whether it asks the agent to mend a failed check. */
  isMend: boolean;
}

/** Why a milestone was not completed. */
export interface IHalt {
  /** The outcome of the last turn, if one was waited for. */
  outcome?: ITurnOutcome;
  check?: IFailedCheck;
  /** The message with which the plan refused a step. */
  refusal?: string;
}

/** Takes one milestone from its first turn to its recorded evidence. A second run continues where the first stopped. */
export class MilestoneRunner {
  readonly #hq: HqClient;
  readonly #plan: Plan;
  readonly #options: IRunPlanOptions;

  constructor(hq: HqClient, plan: Plan, options: IRunPlanOptions) {
    this.#hq = hq;
    this.#plan = plan;
    this.#options = options;
  }

  /**
   * Carries out a milestone. Resolves to null once it is recorded as completed, or else to why the work stopped.
   * `milestone` is undefined for a plan that has none.
   */
  async run(scope: IExecutionContext, milestone: IMilestone | undefined): Promise<IHalt | null> {
    const thread = await this.#threadFor(scope);
    const last = await thread.lastInput();
    const { activeActionId, worktree } = await thread.read();
    const directory = worktree?.workingDirectory ?? thread.workspaceRoot;
    const isWorkDone = !activeActionId && last?.completion === 'completed';
    let checks = isWorkDone ? await this.#check(thread, directory, milestone) : undefined;
    if (!Array.isArray(checks)) {
      const content = checks ? mendPrompt(checks) : this.#firstInput(scope, milestone, worktree !== null);
      if (typeof content === 'object' && !activeActionId) await requireSkills(thread, [content.skill]);
      // Two concurrent runs derive the same ID for the next turn, and so share that turn.
      const id = derivedUuid(thread.id, `after ${last?.id}`);
      await this.#options.beforeTurn?.({
        threadId: thread.id,
        actionId: activeActionId ?? id,
        isMend: checks !== undefined,
      });
      const outcome = await this.#follow(async (options) =>
        activeActionId
          ? this.#hq.turns.get(activeActionId, options)
          : thread.send(content, { ...options, id, rules: this.#options.rules }),
      );
      if (outcome.status !== 'completed') return { outcome };
      checks = await this.#check(thread, directory, milestone);
      if (!Array.isArray(checks)) return { outcome, check: checks };
    }
    const { authorizationId, milestoneId, revision: expected } = scope;
    const checkouts = [await claimCheckout(directory, this.#options)];
    await this.#plan.change('complete', { authorizationId, milestoneId, expected, checks, checkouts });
    await thread.close().catch(ignore);
    return null;
  }

  async #follow(start: (options: IWaitOptions) => Promise<Turn>): Promise<ITurnOutcome> {
    const { followTurn, timeoutMs, onApproval, onQuestion, onElicitation } = this.#options;
    const defaults = { timeoutMs, onApproval, onQuestion, onElicitation };
    return followTurn ? followTurn((options) => start({ ...defaults, ...options })) : (await start(defaults)).result;
  }

  /** The thread that an earlier run made for this milestone under the same authorization, or else a new one. */
  async #threadFor(scope: IExecutionContext): Promise<Thread> {
    const provider = this.#options.provider?.trim().toLowerCase();
    const { threads } = await this.#plan.status();
    const earlier = threads.filter(({ plan }) => isDeepStrictEqual(plan, scope));
    const found = earlier.find(({ state }) => state !== 'failed');
    const thread = found && (await this.#hq.threads.get(found.threadId));
    if (thread && (provider ?? thread.provider) === thread.provider) return thread;
    // Two agents must not work on one milestone. Closing the other provider's thread fails unless it is idle.
    await thread?.close();
    const id = derivedUuid(scope.authorizationId, `${scope.milestoneId} after ${earlier[0]?.threadId}`);
    return createPlanThread(this.#hq, this.#options, scope, id, await this.#nextWorktree(threads));
  }

  /** `threads` are those of the plan, newest first. */
  async #nextWorktree(threads: IPlanStatus['threads']): Promise<IWorktreeOption | undefined> {
    const { worktree: wanted } = this.#options;
    for (const { threadId: fromThreadId } of wanted ? threads.filter(({ state }) => state !== 'failed') : []) {
      const { worktree } = await (await this.#hq.threads.get(fromThreadId)).read();
      // A worktree that was removed has been merged or given up, and so have the older ones.
      if (worktree?.isRemoved) break;
      if (worktree) return { fromThreadId, setup: typeof wanted === 'object' ? wanted.setup : undefined };
    }
    return wanted;
  }

  #firstInput(
    { mode, milestoneId }: IExecutionContext,
    milestone: IMilestone | undefined,
    isInWorktree: boolean,
  ): string | ISkillInvocation {
    const { directory } = this.#plan;
    const { skill, checks } = this.#options;
    if (skill) return { skill, arguments: quote([mode, directory, ...(milestoneId ? [milestoneId] : [])]) };
    return workPrompt(directory, milestone, checks) + (isInWorktree ? quotePlan(directory, milestone) : '');
  }

  /**
   * Runs the check commands. A subscription stays open meanwhile, since an idle controller would exit, and a plan's
   * authorization ends with its controller.
   */
  async #check(
    { id: threadId }: Thread,
    directory: string,
    milestone: IMilestone | undefined,
  ): Promise<IPlanCheck[] | IFailedCheck> {
    const events = this.#hq.subscribe({ threadId });
    try {
      await events.next();
      return await runChecks(this.#options.checks, directory, milestone, this.#options);
    } finally {
      await events.return();
    }
  }
}
