// The milestone loop: authorizes a plan's unfinished milestones, and has an agent carry them out in order.

import { conflict, HqError } from '../../../shared/base/errors.ts';
import { isInDoubt } from '../../contracts/doubt.ts';
import type { IMilestone, IPlanStatus } from '../../contracts/plans/records.ts';
import type { IExecutionContext } from '../../contracts/plans/values.ts';
import type { HqClient } from '../sdk/client.ts';
import type { ITurnOutcome, ITurnStatus } from '../sdk/outcome.ts';
import type { Plan } from '../sdk/plan.ts';
import { type IFailedCheck, validateChecks } from './checks.ts';
import { type IHalt, type IRunPlanOptions, MilestoneRunner } from './milestone-runner.ts';
import { findMilestone, requireUnblocked } from './plan-status.ts';
import { checkProvider } from './plan-thread.ts';

/** How a run of a plan ended. */
export interface IPlanRunResult {
  /**
   * `completed` when all the chosen work is done, `check-failed` when a check failed, and `blocked` when the plan
   * stopped the work, as after an edit. Otherwise it is the status of the turn that did not complete.
   */
  status: ITurnStatus | 'check-failed' | 'blocked';
  /** The milestones that this run completed. Null stands for the whole of a plan that has no milestones. */
  completedIds: (string | null)[];
  /** The last turn of the milestone at which the run stopped, if it had one. */
  outcome: ITurnOutcome | null;
  check: IFailedCheck | null;
  /** With the status `blocked`: why, in sentences for a person. */
  blocker: string | null;
  /** The plan's status after the run. Null if it could not be read. */
  plan: IPlanStatus | null;
}

/**
 * Authorizes work on the chosen milestones, and gives for each the value that binds a thread to it. An active
 * authorization that covers them all is kept, with its threads.
 */
async function authorize(plan: Plan, status: IPlanStatus, chosen: readonly IMilestone[]): Promise<IExecutionContext[]> {
  const revision = requireUnblocked(status);
  const { authorization, threads } = status;
  const milestoneIds = chosen.flatMap(({ id }) => id ?? []);
  if (authorization?.isActive) {
    const scope = { kind: 'execution', authorizationId: authorization.id, mode: authorization.mode, revision } as const;
    const scopes = (milestoneIds.length > 0 ? milestoneIds : [null]).map((milestoneId) => ({ ...scope, milestoneId }));
    let isCovered = true;
    for (const { authorizationId, milestoneId } of scopes)
      isCovered &&= (await plan.read('check-execution', { authorizationId, milestoneId, expected: revision }))
        .isAllowed;
    if (isCovered) return scopes;
  }
  const busy = threads.find(({ state }) => ['running', 'waiting', 'uncertain'].includes(state));
  if (busy)
    throw conflict(`Thread ${busy.name} of this plan is ${busy.state}. Let it finish, or interrupt or recover it.`);
  return plan.authorize(revision, { milestoneIds });
}

/**
 * Turns an error with which the plan refused a step into the reason why the run stopped. Any other error is rethrown,
 * as is one after which the step may have been carried out.
 */
function haltOnRefusal(error: unknown): IHalt {
  const isByPlan =
    error instanceof HqError && (error.code === 'JG_AGENT_HQ_PLAN_INVALID' || error.reason !== undefined);
  if (isByPlan && !isInDoubt(error)) return { refusal: error.message };
  throw error;
}

/** Why the plan stopped the run, or null if something else did. */
function findBlocker(halt: IHalt, after: IPlanStatus | null, authorizationId: string | undefined): string | null {
  const authorization = after?.authorization;
  const isInForce = authorization?.isActive && authorization.id === authorizationId;
  if (isInForce || halt.outcome?.status === 'uncertain') return halt.refusal ?? null;
  const why = after?.blockers[0]?.message ?? halt.refusal ?? authorization?.closure?.message;
  const fallback = after ? 'It was authorized anew.' : 'Its files cannot be read. Run "jg-agent-hq plan check".';
  return `The plan stopped this work. ${why ?? fallback} ${after?.disagreement?.message ?? ''}`.trim();
}

function statusOf(halt: IHalt | null, blocker: string | null): IPlanRunResult['status'] {
  if (!halt) return 'completed';
  if (blocker !== null) return 'blocked';
  return halt.check ? 'check-failed' : (halt.outcome?.status ?? 'failed');
}

/**
 * Has an agent carry out an approved plan, one milestone at a time, each in a thread of its own. After each milestone
 * it runs the checks, and records them as the evidence that the milestone is done.
 *
 * It stops at the first turn that does not complete and the first check that fails. Call it again to continue: it
 * joins a turn that is still running, and asks the agent to mend a failed check. It throws if the plan is not approved.
 *
 * @example
 * const { status, check } = await runPlan(hq, hq.plans.at('plan'), { checks: ['npm test'], provider: 'codex' });
 * if (status === 'check-failed') console.log(check?.output);
 */
export async function runPlan(hq: HqClient, plan: Plan, options: IRunPlanOptions): Promise<IPlanRunResult> {
  const { checks, milestones = [], provider, onEvent } = options;
  validateChecks(checks);
  const before = await plan.status();
  const all = await plan.milestones();
  const named = milestones.map((each) => findMilestone(all, each));
  const chosen = all.filter((each) => !each.isCompleted && (named.length === 0 || named.includes(each)));
  const isDone = before.state === 'completed' || (named.length > 0 && chosen.length === 0);
  await checkProvider(hq, provider);
  if (before.disagreement && before.blockers.length === 0)
    onEvent?.({ type: 'warning', message: before.disagreement.message });

  const scopes = isDone ? [] : await authorize(plan, before, chosen);
  const runner = new MilestoneRunner(hq, plan, options);
  const completedIds: (string | null)[] = [];
  let halt: IHalt | null = null;
  for (const [index, scope] of scopes.entries()) {
    const milestone = chosen[index];
    if (milestone) onEvent?.({ type: 'milestone-started', milestone });
    halt = await runner.run(scope, milestone).catch(haltOnRefusal);
    if (halt) break;
    completedIds.push(scope.milestoneId);
    if (milestone) onEvent?.({ type: 'milestone-completed', milestone });
  }

  const after = await plan.status().catch(() => null);
  const blocker = halt && findBlocker(halt, after, scopes[0]?.authorizationId);
  return {
    status: statusOf(halt, blocker),
    completedIds,
    outcome: halt?.outcome ?? null,
    check: halt?.check ?? null,
    blocker,
    plan: after,
  };
}
