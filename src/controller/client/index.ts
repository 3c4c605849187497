// The client of a controller: `connect()`, the socket link under it, and the SDK's handles. It runs in the caller's
// process, and loads neither zod nor the controller. `http/` and `workflows/` have entries of their own.
export { connect, createClient, type IConnectOptions } from './connect.ts';
export { defaultProvider } from './default-provider.ts';
export { createLink, mismatchWarnings } from './link.ts';
export { defaultStateRoot, type ILocation, stateHome } from './location.ts';
export { requestAgentHq } from './request.ts';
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
} from './sdk/approvals.ts';
export { type ISubscribeOptions, isUuid } from './sdk/channel.ts';
export { HqClient, type IApprovals, type ITurns } from './sdk/client.ts';
export type { IPendingLogin } from './sdk/login.ts';
export { type ITurnOutcome, type ITurnStatus, unsettledOutcome } from './sdk/outcome.ts';
export type { IOutputSchema, ITypedSchema } from './sdk/output-schema.ts';
export { type IPlanChange, type IPlanOperator, Plan, Plans } from './sdk/plan.ts';
export { Provider } from './sdk/provider.ts';
export { type IItemOptions, Session } from './sdk/session.ts';
export { type ISearchOptions, type ISessionListOptions, type ISessionScope, Sessions } from './sdk/sessions.ts';
export { summarize, Task } from './sdk/task.ts';
export type { ITaskFields, ITaskKind } from './sdk/task-link.ts';
export { type IRequestOptions, type IRequestOutcome, type IWholeReport, TaskRequest } from './sdk/task-request.ts';
export type { ITaskOutcome, ITaskWaitOptions } from './sdk/task-wait.ts';
export { type ICreateTaskOptions, type ITaskMember, type ITaskOwner, Tasks } from './sdk/tasks.ts';
export { type ISendOptions, type ISkillInvocation, type ITurnChoice, type IUndoOptions, Thread } from './sdk/thread.ts';
export { ThreadMcp } from './sdk/thread-mcp.ts';
export type { IAdoptOptions, ICreateThreadOptions, IThreads } from './sdk/threads.ts';
export { type ITurnOptions, Turn } from './sdk/turn.ts';
export type { IWaitOptions } from './sdk/turn-wait.ts';
export { type IMergeOptions, type IRemoveOptions, Worktrees } from './sdk/worktrees.ts';
export { requestOwner, requireOwner } from './socket.ts';
export { stopController } from './stop.ts';
