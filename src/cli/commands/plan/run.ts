// `plan run` and `plan complete`.

import {
  completeMilestone,
  describeFailedCheck,
  type IPlanRunResult,
  runPlan,
  validateChecks,
} from '../../../controller/client/workflows/index.ts';
import { EXIT, type IInvocation, printEnvelope, printNote, printResult } from '../../framework/index.ts';
import { TURN_EXIT_STATUSES } from '../../terminal/index.ts';
import { printPlanEvent, readAgentOptions, showTurns } from './agent.ts';
import { describeStatus } from './describe.ts';
import type { IPlanAgentValues } from './flags.ts';
import { type IPlanValues, withPlan } from './lookup.ts';

const PLAN_EXIT_STATUSES: Record<IPlanRunResult['status'], number> = {
  ...TURN_EXIT_STATUSES,
  'check-failed': EXIT.failed,
  blocked: EXIT.needsPerson,
};

function describeEnding({ status, check, blocker, plan }: IPlanRunResult, milestoneCount: number): string {
  if (blocker !== null) return blocker;
  if (check) return `${describeFailedCheck(check)}\nRun the same command again, and the agent is asked to mend that.`;
  if (status !== 'completed') return 'To go on with the plan, run the same command again.';
  return plan?.state === 'completed'
    ? 'The plan is completed.'
    : `Completed: ${plan?.completedCount} of ${milestoneCount} milestones.`;
}

export function run(
  invocation: IInvocation<IPlanAgentValues & { check: string[]; milestone: string[]; skill: string | undefined }>,
): Promise<number> {
  const { values } = invocation;
  validateChecks(values.check);
  return withPlan(invocation, async (plan, hq): Promise<number> => {
    const result = await runPlan(hq, plan, {
      ...readAgentOptions(values),
      checks: values.check,
      milestones: values.milestone,
      skill: values.skill,
      followTurn: showTurns(hq, invocation),
      onEvent: printPlanEvent,
    });
    if (invocation.isJson) printEnvelope('plan-run', result);
    else printNote(describeEnding(result, result.plan?.milestoneCount ?? 0));
    return PLAN_EXIT_STATUSES[result.status];
  });
}

export function complete(
  invocation: IInvocation<IPlanValues & { check: string[]; milestone: string | undefined }>,
): Promise<undefined> {
  const { check: checks, milestone } = invocation.values;
  validateChecks(checks);
  return withPlan(invocation, async (plan): Promise<undefined> => {
    const workspaceRoot = invocation.location().workspaceRoot();
    const result = await completeMilestone(plan, { checks, milestone, workspaceRoot, onEvent: printPlanEvent });
    const milestones = await plan.milestones();
    return printResult(invocation, 'plan', result, () => describeStatus(result.status, milestones));
  });
}
