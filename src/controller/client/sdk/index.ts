// The SDK's handles: the client, and its threads, turns, sessions, tasks, plans and providers. They hold no connection
// and know no transport, so the same code runs over the socket and over HTTP, in a browser too.

export { HANDOFF_PROMPT } from '../../contracts/threads/own-prompts.ts';
export { Accounts } from './accounts.ts';
export type {
  IAnswers,
  IApprovalDecision,
  IApprovalHandler,
  IApprovalHandlers,
  IElicitationAnswer,
  IOptionChoice,
  IPendingApproval,
  IReplyAnswer,
  IReplyOptions,
  IReplyReceipt,
} from './approvals.ts';
export { isStaleApproval } from './approvals.ts';
export { type ISubscribeOptions, isUuid } from './channel.ts';
export { HqClient, type IApprovals, type ITurns } from './client.ts';
export {
  type IJobWaitOptions,
  type IStartBatchOptions,
  type IStartComparisonOptions,
  type IStarted,
  type IStartJobOptions,
  type IStartPlanOptions,
  Jobs,
} from './jobs.ts';
export type { IPendingLogin } from './login.ts';
export { type ITurnOutcome, type ITurnStatus, unsettledOutcome } from './outcome.ts';
export type { IOutputSchema, ITypedSchema } from './output-schema.ts';
export { type IPlanChange, type IPlanOperator, Plan, Plans } from './plan.ts';
export type { IProgramTool, IProgramTools, IToolContext } from './program-tools.ts';
export type { IProgressOptions, IWorktreeProgress } from './progress.ts';
export { type IConfigScopeOptions, ProjectConfig } from './project-config.ts';
export { Provider } from './provider.ts';
export type { IFinding, IReview, IReviewOptions } from './review.ts';
export { type IAddScheduleOptions, Schedules } from './schedules.ts';
export { type IItemOptions, Session } from './session.ts';
export { type ISearchOptions, type ISessionListOptions, type ISessionScope, Sessions } from './sessions.ts';
export { summarize, Task } from './task.ts';
export type { ITaskFields, ITaskKind } from './task-link.ts';
export { type IRequestOptions, type IRequestOutcome, type IWholeReport, TaskRequest } from './task-request.ts';
export type { ITaskOutcome, ITaskWaitOptions } from './task-wait.ts';
export { type ICreateTaskOptions, type ITaskMember, type ITaskOwner, Tasks } from './tasks.ts';
export {
  type IHandoffOptions,
  type ISendOptions,
  type ISkillInvocation,
  type IThreadUpdate,
  type ITurnChoice,
  type IUndoOptions,
  Thread,
} from './thread.ts';
export { ThreadMcp } from './thread-mcp.ts';
export type { IAdoptOptions, ICreateThreadOptions, IThreads } from './threads.ts';
export { type ITurnOptions, Turn } from './turn.ts';
export type { IWaitOptions } from './turn-wait.ts';
export {
  conflictPrompt,
  type IMergeOptions,
  type IPruneResult,
  type IRemoveOptions,
  type IWorktreeOptions,
  Worktrees,
} from './worktrees.ts';
