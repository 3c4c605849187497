import type { Plan } from '../../../controller/client/sdk/plan.ts';
import { claimCheckout, type IFailedCheck, runChecks } from '../../../controller/client/workflows/evidence.ts';
import { type IHalt, MilestoneRunner } from '../../../controller/client/workflows/milestone-runner.ts';
import { isInDoubt } from '../../../controller/contracts/doubt.ts';
import { PLAN_LIMITS } from '../../../controller/contracts/limits.ts';
import type { IMilestone, IPlanStatus } from '../../../controller/contracts/plans/records.ts';
import type { IExecutionContext } from '../../../controller/contracts/plans/values.ts';
import { conflict, HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';
import { printJson, printNote, printResult, printWarning } from '../../framework/output.ts';
import { EXIT_STATUSES } from '../../terminal/turn-report.ts';
import { checkProvider } from './agent.ts';
import { describeMilestone, describeStatus } from './describe.ts';
import { findMilestone, requireUnblocked, withPlan } from './lookup.ts';

const STATUSES = { ...EXIT_STATUSES, 'check-failed': 1, blocked: 3 };

/** Said before any work, since a check that cannot be recorded would waste it. */
function checkCommands(invocation: Invocation): void {
  const commands = invocation.texts('check');
  if (
    commands.length > PLAN_LIMITS.checks ||
    commands.some((each) => each.trim() === '' || each.length > PLAN_LIMITS.noteCharacters)
  )
    throw invalidRequest(
      `--check takes up to ${PLAN_LIMITS.checks} commands, of 1 to ${PLAN_LIMITS.noteCharacters} characters.`,
    );
}

function describeFailure({ command, exitCode }: IFailedCheck): string {
  return `The check failed (${exitCode}), so nothing is recorded as done: ${command}`;
}

/** An authorization that is in force and covers this work is kept, with its threads. */
async function scopesFor(plan: Plan, status: IPlanStatus, chosen: readonly IMilestone[]): Promise<IExecutionContext[]> {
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

/** Says what stopped a run, and gives that a name. */
function explain(
  halt: IHalt,
  after: IPlanStatus | null,
  scopes: readonly IExecutionContext[],
): [keyof typeof STATUSES, string] {
  const authorization = after?.authorization;
  const isInForce = authorization?.isActive && authorization.id === scopes[0]?.authorizationId;
  if (!isInForce && halt.outcome?.status !== 'uncertain') {
    const why = after?.blockers[0]?.message ?? halt.refusal ?? authorization?.closure?.message;
    const fallback = after ? 'It was authorized anew.' : 'Its files cannot be read. Run "jg-agent-hq plan check".';
    return ['blocked', `The plan stopped this work. ${why ?? fallback} ${after?.disagreement?.message ?? ''}`.trim()];
  }
  if (halt.refusal) return ['blocked', halt.refusal];
  if (halt.check)
    return [
      'check-failed',
      `${describeFailure(halt.check)}\nRun the same command again, and the agent is asked to mend that.`,
    ];
  return [halt.outcome?.status ?? 'failed', 'To go on with the plan, run the same command again.'];
}

export function run(invocation: Invocation): Promise<number> {
  checkCommands(invocation);
  return withPlan(invocation, async (plan, hq): Promise<number> => {
    const [status, all] = [await plan.status(), await plan.milestones()];
    const named = invocation
      .texts('milestone')
      .flatMap((each) => each.split(',').map((one) => findMilestone(all, one)));
    const chosen = all.filter((each) => !each.isCompleted && (named.length === 0 || named.includes(each)));
    const isDone = status.state === 'completed' || (named.length > 0 && chosen.length === 0);
    await checkProvider(hq, invocation);
    if (status.disagreement && status.blockers.length === 0) printWarning(status.disagreement.message);
    const scopes = isDone ? [] : await scopesFor(plan, status, chosen);
    const runner = new MilestoneRunner(hq, invocation, plan);
    const completedIds: (string | null)[] = [];
    let halt: IHalt | null = null;
    for (const [index, scope] of scopes.entries()) {
      const milestone = chosen[index];
      if (milestone) printNote(describeMilestone({ ...milestone, status: 'in progress' }));
      halt = await runner.run(scope, milestone).catch((error: unknown): IHalt => {
        const isByPlan =
          error instanceof HqError && (error.code === 'JG_AGENT_HQ_PLAN_INVALID' || error.reason !== undefined);
        if (isByPlan && !isInDoubt(error)) return { refusal: error.message };
        throw error;
      });
      if (halt) break;
      completedIds.push(scope.milestoneId);
      if (milestone) printNote(describeMilestone({ ...milestone, isCompleted: true, isUnmarked: false }));
    }
    const after = await plan.status().catch(() => null);
    const count =
      after?.state === 'completed'
        ? 'The plan is completed.'
        : `Completed: ${after?.completedCount} of ${all.length} milestones.`;
    const [ending, note] = halt ? explain(halt, after, scopes) : (['completed', count] as const);
    const result = {
      status: ending,
      completedIds,
      outcome: halt?.outcome ?? null,
      check: halt?.check ?? null,
      plan: after,
    };
    if (invocation.has('json')) printJson({ schemaVersion: 1, kind: 'plan-run', result });
    else printNote(note);
    return STATUSES[ending];
  });
}

export function complete(invocation: Invocation): Promise<number> {
  checkCommands(invocation);
  return withPlan(invocation, async (plan): Promise<number> => {
    const status = await plan.status();
    const expected = requireUnblocked(status, 'done-without-evidence');
    const given = invocation.text('milestone');
    const wanted = given ?? status.nextMilestoneId;
    const milestone = wanted === null ? undefined : findMilestone(await plan.milestones(), wanted);
    if (milestone?.isCompleted || status.state === 'completed') throw conflict('That work has been completed.');
    const workspaceRoot = invocation.location().workspaceRoot();
    const checks = await runChecks(invocation.texts('check'), workspaceRoot, milestone);
    if (!Array.isArray(checks)) throw conflict(describeFailure(checks));
    const checkouts = [await claimCheckout(workspaceRoot)];
    const result = await plan.change('complete', {
      expected,
      milestoneId: milestone?.id ?? null,
      checks,
      checkouts,
    });
    const all = await plan.milestones();
    await printResult(invocation, 'plan', result, () => describeStatus(result.status, all));
    return 0;
  });
}
