import { conflict } from '../../../shared/base/errors.ts';
import type { IPlanResult } from '../../contracts/plans/commands.ts';
import type { Plan } from '../sdk/plan.ts';
import { describeFailedCheck, runChecks, validateChecks } from './checks.ts';
import { claimCheckout } from './evidence.ts';
import type { IWorkflowOptions } from './options.ts';
import { findMilestone, requireUnblocked } from './plan-status.ts';

/** The options of `completeMilestone`. */
export interface ICompleteMilestoneOptions extends IWorkflowOptions {
  /** Shell commands that must succeed. They are recorded as the evidence. */
  checks: readonly string[];
  /** The absolute path of the folder in which the checks run, and whose uncommitted files are recorded. */
  workspaceRoot: string;
  /** By number or ID. The first unfinished milestone unless set. */
  milestone?: string | number | undefined;
}

/**
 * Runs the checks for work that was done outside `runPlan`, and records the milestone as completed. If a check fails,
 * it throws and records nothing.
 *
 * @example
 * await completeMilestone(hq.plans.at('plan'), { checks: ['npm test'], workspaceRoot: process.cwd() });
 */
export async function completeMilestone(
  plan: Plan,
  options: ICompleteMilestoneOptions,
): Promise<IPlanResult<'complete'>> {
  validateChecks(options.checks);
  const status = await plan.status();
  const expected = requireUnblocked(status, 'done-without-evidence');
  const wanted = options.milestone ?? status.nextMilestoneId;
  const milestone = wanted === null ? undefined : findMilestone(await plan.milestones(), wanted);
  if (milestone?.isCompleted || status.state === 'completed') throw conflict('That work has been completed.');
  const checks = await runChecks(options.checks, options.workspaceRoot, milestone, options);
  if (!Array.isArray(checks)) throw conflict(describeFailedCheck(checks));
  const checkouts = [await claimCheckout(options.workspaceRoot, options)];
  return plan.change('complete', { expected, milestoneId: milestone?.id ?? null, checks, checkouts });
}
