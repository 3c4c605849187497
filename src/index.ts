/// <reference lib="esnext.disposable" preserve="true" />

export { connect, type IConnectOptions } from './client/connect.ts';
export { requestAgentHq } from './client/request.ts';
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
} from './client/sdk/approvals.ts';
export type { ISubscribeOptions } from './client/sdk/channel.ts';
export type {
  HqClient,
  IAdoptOptions,
  IApprovals,
  ICreateThreadOptions,
  IThreads,
  ITurns,
} from './client/sdk/client.ts';
export type { IPendingLogin } from './client/sdk/login.ts';
export type { ITurnOutcome, ITurnStatus } from './client/sdk/outcome.ts';
export type { IOutputSchema, ITypedSchema } from './client/sdk/output-schema.ts';
export type { IPlanChange, IPlanOperator, Plan, Plans } from './client/sdk/plan.ts';
export type { Provider } from './client/sdk/provider.ts';
export type { IItemOptions, Session } from './client/sdk/session.ts';
export type { ISearchOptions, ISessionListOptions, ISessionScope, Sessions } from './client/sdk/sessions.ts';
export type { Task } from './client/sdk/task.ts';
export type { ITaskFields, ITaskKind } from './client/sdk/task-link.ts';
export type { IRequestOptions, IRequestOutcome, IWholeReport, TaskRequest } from './client/sdk/task-request.ts';
export type { ITaskOutcome, ITaskWaitOptions } from './client/sdk/task-wait.ts';
export type { ICreateTaskOptions, ITaskMember, ITaskOwner, Tasks } from './client/sdk/tasks.ts';
export type { ISendOptions, ISkillInvocation, ITurnChoice, IUndoOptions, Thread } from './client/sdk/thread.ts';
export type { ThreadMcp } from './client/sdk/thread-mcp.ts';
export type { ITurnOptions, Turn } from './client/sdk/turn.ts';
export type { IWaitOptions } from './client/sdk/turn-wait.ts';
export type { IMergeOptions, IRemoveOptions, Worktrees } from './client/sdk/worktrees.ts';
export * from './contracts/index.ts';
export type {
  IHqSnapshotHeader,
  IHqSnapshotInspection,
  IHqSnapshotOptions,
  IHqSnapshotProgress,
} from './contracts/storage.ts';
export { acquireHqLock, type IHqLockOptions, withHqLock } from './locks/acquire.ts';
export type { IHqLockOwner, IHqLockState, IOwnerLiveness } from './locks/lock-file.ts';
export {
  getOwnerLiveness,
  HQ_LOCK_FILE,
  RUNTIME_DIRECTORY,
  readHqLockState,
  releaseHqLock,
} from './locks/lock-file.ts';
export { computePlanRevision, type IPlanSources } from './plans/documents/contract.ts';
export type { IEnvironment } from './platform/environment.ts';
export type { IOwnedProcess, IProcessEnd, ISpawnOptions } from './platform/owned-process.ts';
export type { ISqliteDriver } from './platform/sqlite.ts';
export type { IAcpAgent } from './providers/acp/agents.ts';
export type * from './providers/port.ts';
export type * from './providers/port-history.ts';
export type * from './providers/port-reads.ts';
export type * from './providers/port-tools.ts';
export { createAgentHq, type IAgentHq } from './runtime/create.ts';
export type { IStorageDescriptor, IStorageMaintenanceOperation } from './runtime/maintenance.ts';
export type { IAgentHqOptions } from './runtime/options.ts';
export { isPreviousRuntimeStopped } from './runtime/ownership.ts';
export {
  createHqSnapshot,
  type IHqRestoreOptions,
  type IHqRestoreResult,
  inspectHqSnapshot,
  packHqSnapshot,
  restoreHqSnapshot,
  unpackHqSnapshot,
} from './snapshots/snapshots.ts';
