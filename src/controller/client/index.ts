// The client of a controller: `connect()`, the socket link under it, and the SDK's handles. It runs in the caller's
// process, and loads neither zod nor the controller. `http/` and `workflows/` have entries of their own.
export { createClient } from './connect.ts';
export { createLink, mismatchWarnings } from './link.ts';
export { defaultStateRoot, type ILocation, stateHome } from './location.ts';
export type {
  IAnswers,
  IApprovalDecision,
  IApprovalHandlers,
  IElicitationAnswer,
  IOptionChoice,
  IPendingApproval,
  IReplyAnswer,
  IReplyReceipt,
} from './sdk/approvals.ts';
export { isUuid } from './sdk/channel.ts';
export { HqClient, type ICreateThreadOptions } from './sdk/client.ts';
export type { IPendingLogin } from './sdk/login.ts';
export { type ITurnOutcome, type ITurnStatus, unsettledOutcome } from './sdk/outcome.ts';
export { Plan } from './sdk/plan.ts';
export { Session } from './sdk/session.ts';
export type { ISessionListOptions, ISessionScope } from './sdk/sessions.ts';
export { summarize, Task } from './sdk/task.ts';
export type { IRequestOutcome } from './sdk/task-request.ts';
export type { ITaskWaitOptions } from './sdk/task-wait.ts';
export type { ITaskOwner } from './sdk/tasks.ts';
export { type ISkillInvocation, type ITurnChoice, Thread } from './sdk/thread.ts';
export { Turn } from './sdk/turn.ts';
export type { IWaitOptions } from './sdk/turn-wait.ts';
export { requestOwner, requireOwner } from './socket.ts';
export { stopController } from './stop.ts';
