import { isDeepStrictEqual } from 'node:util';
import { quote } from 'shell-quote';
import { readRules } from '../../../cli/commands/common/settings.ts';
import { createPlanThread, requireSkills, showTurn } from '../../../cli/commands/plan/agent.ts';
import type { Invocation } from '../../../cli/framework/command.ts';
import { ignore } from '../../../shared/base/async.ts';
import { derivedUuid } from '../../../shared/node/hash.ts';
import type { IMilestone } from '../../contracts/plans/records.ts';
import type { IExecutionContext, IPlanCheck } from '../../contracts/plans/values.ts';
import { startsTurn } from '../../contracts/threads/receipt-state.ts';
import type { HqClient } from '../sdk/client.ts';
import type { ITurnOutcome } from '../sdk/outcome.ts';
import type { Plan } from '../sdk/plan.ts';
import type { ISkillInvocation, Thread } from '../sdk/thread.ts';
import { claimCheckout, type IFailedCheck, runChecks } from './evidence.ts';
import { mendPrompt, workPrompt } from './prompts.ts';

/** Why a milestone was not completed. */
export interface IHalt {
  outcome?: ITurnOutcome;
  check?: IFailedCheck;
  /** What the plan said when it refused a step. */
  refusal?: string;
}

/** Takes one milestone from its first turn to its evidence. Asked again, it goes on from where that stopped. */
export class MilestoneRunner {
  readonly #hq: HqClient;
  readonly #invocation: Invocation;
  readonly #plan: Plan;

  constructor(hq: HqClient, invocation: Invocation, plan: Plan) {
    this.#hq = hq;
    this.#invocation = invocation;
    this.#plan = plan;
  }

  async run(context: IExecutionContext, milestone: IMilestone | undefined): Promise<IHalt | null> {
    const thread = await this.#threadFor(context);
    const { data } = (await this.#hq.request({ kind: 'actions', threadId: thread.id, limit: 128 })).result;
    const { activeActionId } = await thread.read();
    const last = data.find(({ commandKind }) => startsTurn(commandKind));
    let checks = !activeActionId && last?.completion === 'completed' ? await this.#check(thread, milestone) : undefined;
    // Two runs at once ask for the same next turn, and so share it.
    const id = derivedUuid(thread.id, `after ${last?.id}`);
    if (!Array.isArray(checks)) {
      const content = checks ? mendPrompt(checks) : this.#opening(context, milestone);
      if (typeof content === 'object' && !activeActionId) await requireSkills(thread, [content.skill]);
      const outcome = await showTurn(this.#hq, this.#invocation, (options) =>
        activeActionId
          ? this.#hq.turns.get(activeActionId, options)
          : thread.send(content, { ...options, id, rules: readRules(this.#invocation) }),
      );
      if (outcome.status !== 'completed') return { outcome };
      checks = await this.#check(thread, milestone);
      if (!Array.isArray(checks)) return { outcome, check: checks };
    }
    const { authorizationId, milestoneId, revision: expected } = context;
    const checkouts = [await claimCheckout(thread.workspaceRoot)];
    await this.#plan.change('complete', { authorizationId, milestoneId, expected, checks, checkouts });
    await thread.close().catch(ignore);
    return null;
  }

  async #threadFor(context: IExecutionContext): Promise<Thread> {
    const provider = this.#invocation.text('provider')?.trim().toLowerCase();
    const earlier = (await this.#plan.status()).threads.filter(({ plan }) => isDeepStrictEqual(plan, context));
    const found = earlier.find(({ state }) => state !== 'failed');
    const thread = found && (await this.#hq.threads.get(found.threadId));
    if (thread && (provider ?? thread.provider) === thread.provider) return thread;
    // Two agents must not work on one milestone, so the other provider's has to be idle.
    await thread?.close();
    const id = derivedUuid(context.authorizationId, `${context.milestoneId} after ${earlier[0]?.threadId}`);
    return createPlanThread(this.#hq, this.#invocation, context, id);
  }

  #opening({ mode, milestoneId }: IExecutionContext, milestone: IMilestone | undefined): string | ISkillInvocation {
    const { directory } = this.#plan;
    const skill = this.#invocation.text('skill');
    if (skill) return { skill, arguments: quote([mode, directory, ...(milestoneId ? [milestoneId] : [])]) };
    return workPrompt(directory, milestone, this.#invocation.texts('check'));
  }

  /** A subscription keeps the controller, and with it the authorization, alive through a long check. */
  async #check(
    { id: threadId, workspaceRoot }: Thread,
    milestone: IMilestone | undefined,
  ): Promise<IPlanCheck[] | IFailedCheck> {
    const events = this.#hq.subscribe({ threadId });
    try {
      await events.next();
      return await runChecks(this.#invocation.texts('check'), workspaceRoot, milestone);
    } finally {
      await events.return();
    }
  }
}
