// `plan run` and `plan complete`.

import {
  completeMilestone,
  describeFailedCheck,
  type IPlanRunResult,
  validateChecks,
} from '../../../controller/client/workflows/index.ts';
import { findMilestone } from '../../../controller/client/workflows/plan-status.ts';
import { hasJobEnded, remarksOn } from '../../../controller/contracts/jobs/job-state.ts';
import type { IJob } from '../../../controller/contracts/jobs/jobs.ts';
import type { IMilestone } from '../../../controller/contracts/plans/records.ts';
import { HqError } from '../../../shared/base/errors.ts';
import type { IValues } from '../../framework/index.ts';
import { EXIT, type IInvocation, printEnvelope, printNote, printResult } from '../../framework/index.ts';
import { TURN_EXIT_STATUSES } from '../../terminal/index.ts';
import type { ILimitValues, RETRY_FLAGS } from '../flags.ts';
import { printDetached } from '../job/describe.ts';
import type { IFollowedJob } from '../job/follow-job.ts';
import { followJob } from '../job/follow-job.ts';
import { readLimits } from '../job/options.ts';
import { printPlanEvent, readAgentOptions } from './agent.ts';
import { describeStatus } from './describe.ts';
import type { IPlanAgentValues } from './flags.ts';
import { type IPlanValues, withPlan } from './lookup.ts';

const PLAN_EXIT_STATUSES: Record<IPlanRunResult['status'], number> = {
  ...TURN_EXIT_STATUSES,
  'check-failed': EXIT.failed,
  blocked: EXIT.needsPerson,
};

function describeEnding({ status, check, blocker, plan }: IPlanRunResult, job: IJob, hasWorktree: boolean): string {
  if (blocker !== null) return blocker;
  if (check) return `${describeFailedCheck(check)}\nRun the same command again, and the agent is asked to mend that.`;
  if (!hasJobEnded(job))
    return `The plan goes on as a job. To follow it, run the same command again. To stop it: jg-agent-hq job cancel ${job.name}`;
  if (status !== 'completed') return `${job.reason ?? ''}\nTo go on with the plan, run the same command again.`.trim();
  const ending =
    plan?.state === 'completed'
      ? 'The plan is completed.'
      : `Completed: ${plan?.completedCount} of ${plan?.milestoneCount} milestones.`;
  return [
    ending,
    ...remarksOn(job).filter((remark) => !remark.startsWith('Whether')),
    ...(hasWorktree && job.nextCommand ? [`Next: ${job.nextCommand}`] : []),
  ].join('\n');
}

type IPlanRunValues = IPlanAgentValues &
  ILimitValues &
  IValues<typeof RETRY_FLAGS> & {
    check: string[];
    milestone: string[];
    skill: string | undefined;
    worktree: boolean;
    detach: boolean;
  };

function statusOf({ job, outcome }: IFollowedJob): IPlanRunResult['status'] {
  if (!hasJobEnded(job)) return outcome?.status === 'needs-approval' ? outcome.status : 'timeout';
  if (job.state === 'passed') return 'completed';
  if (job.plan?.blocker) return 'blocked';
  if (job.state === 'canceled') return 'interrupted';
  if (job.state === 'uncertain') return 'uncertain';
  return job.state === 'failed' && job.failedCheck ? 'check-failed' : 'failed';
}

/** Gives the function that says when a job starts and completes a milestone. */
function milestoneNotes(chosen: readonly IMilestone[]): (job: IJob) => void {
  let notedCount = 0;
  return (job: IJob): void => {
    const completedCount = job.plan?.completedIds.length ?? 0;
    const dueCount =
      2 * completedCount + (hasJobEnded(job) && (job.state === 'passed' || job.turns.length === 0) ? 0 : 1);
    for (; notedCount < dueCount && job.state !== 'queued'; notedCount++) {
      const milestone = chosen[Math.floor(notedCount / 2)];
      if (milestone) printPlanEvent({ type: notedCount % 2 ? 'milestone-completed' : 'milestone-started', milestone });
    }
  };
}

export function run(invocation: IInvocation<IPlanRunValues>): Promise<number> {
  const { values } = invocation;
  const { check: checks, milestone: milestones, skill, retries, waitForQuota } = values;
  validateChecks(checks);
  const options = {
    ...readAgentOptions(values),
    checks,
    milestones,
    skill,
    retries,
    waitForQuota,
    limits: readLimits(values),
    worktree: values.worktree || undefined,
  };
  return withPlan(invocation, async (plan, hq): Promise<number> => {
    const all = await plan.milestones();
    const named = milestones.map((each) => findMilestone(all, each));
    const started = await hq.jobs.startPlan({ ...options, directory: plan.directory });
    if (values.detach) return printDetached(invocation, 'job', started);
    const isLeft = (each: IMilestone): boolean =>
      !each.isCompleted || (started.plan?.completedIds.includes(each.id) ?? false);
    const onRecord = milestoneNotes(all.filter((each) => isLeft(each) && (named.length === 0 || named.includes(each))));
    const followed = await followJob(hq, invocation, started, { isOwn: true, onRecord });
    const { job, outcome } = followed;
    if (job.failure && job.turns.length === 0) throw HqError.fromBody(job.failure);
    const status = statusOf(followed);
    const { failedCheck } = job;
    const result: IPlanRunResult = {
      status,
      completedIds: job.plan?.completedIds ?? [],
      outcome: status === 'completed' ? null : outcome,
      check:
        failedCheck && status === 'check-failed'
          ? { ...failedCheck, exitCode: failedCheck.exitCode ?? 'a signal' }
          : null,
      blocker: job.plan?.blocker ?? null,
      plan: await plan.status().catch(() => null),
    };
    if (invocation.isJson) printEnvelope('plan-run', { ...result, job });
    else printNote(describeEnding(result, job, values.worktree));
    return PLAN_EXIT_STATUSES[status];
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
