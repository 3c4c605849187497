// Workflows: jobs of several steps that are built from the SDK's handles, such as carrying out a plan or retrying a
// task. They run in the caller's process, on Node or Bun. The command line only adds flags and a display to them.

export { retryTask } from '../sdk/retry-task.ts';
export { describeFailedCheck, type IFailedCheck, validateChecks } from './checks.ts';
export { completeMilestone, type ICompleteMilestoneOptions } from './complete-milestone.ts';
export { claimCheckout } from './evidence.ts';
export type { IPlannedTurn, IRunPlanOptions } from './milestone-runner.ts';
export type { IPlanRunEvent, ITurnFollower } from './options.ts';
export { findMilestone, requireUnblocked } from './plan-status.ts';
export { checkProvider, createPlanThread, type IPlanAgentOptions, requireSkills } from './plan-thread.ts';
export { type IPlanRunResult, runPlan } from './run-plan.ts';
