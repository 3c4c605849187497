/// <reference lib="esnext.disposable" preserve="true" />
// The package `jg-agent-hq`: the SDK, the embedded controller, backups, locks, and the types for a provider of your own.

export { connect, type IConnectOptions } from './controller/client/connect.ts';
export { requestAgentHq } from './controller/client/request.ts';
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
} from './controller/client/sdk/approvals.ts';
export type { ISubscribeOptions } from './controller/client/sdk/channel.ts';
export type {
  HqClient,
  IAdoptOptions,
  IApprovals,
  ICreateThreadOptions,
  IThreads,
  ITurns,
} from './controller/client/sdk/client.ts';
export type { IPendingLogin } from './controller/client/sdk/login.ts';
export type { ITurnOutcome, ITurnStatus } from './controller/client/sdk/outcome.ts';
export type { IOutputSchema, ITypedSchema } from './controller/client/sdk/output-schema.ts';
export type { IPlanChange, IPlanOperator, Plan, Plans } from './controller/client/sdk/plan.ts';
export type { Provider } from './controller/client/sdk/provider.ts';
export type { IItemOptions, Session } from './controller/client/sdk/session.ts';
export type { ISearchOptions, ISessionListOptions, ISessionScope, Sessions } from './controller/client/sdk/sessions.ts';
export type { Task } from './controller/client/sdk/task.ts';
export type { ITaskFields, ITaskKind } from './controller/client/sdk/task-link.ts';
export type {
  IRequestOptions,
  IRequestOutcome,
  IWholeReport,
  TaskRequest,
} from './controller/client/sdk/task-request.ts';
export type { ITaskOutcome, ITaskWaitOptions } from './controller/client/sdk/task-wait.ts';
export type { ICreateTaskOptions, ITaskMember, ITaskOwner, Tasks } from './controller/client/sdk/tasks.ts';
export type {
  ISendOptions,
  ISkillInvocation,
  ITurnChoice,
  IUndoOptions,
  Thread,
} from './controller/client/sdk/thread.ts';
export type { ThreadMcp } from './controller/client/sdk/thread-mcp.ts';
export type { ITurnOptions, Turn } from './controller/client/sdk/turn.ts';
export type { IWaitOptions } from './controller/client/sdk/turn-wait.ts';
export type { IMergeOptions, IRemoveOptions, Worktrees } from './controller/client/sdk/worktrees.ts';
export * from './controller/contracts/index.ts';
export type {
  IHqSnapshotHeader,
  IHqSnapshotInspection,
  IHqSnapshotOptions,
  IHqSnapshotProgress,
} from './controller/contracts/storage/storage.ts';
export { computePlanRevision, type IPlanSources } from './controller/features/plans/index.ts';
export {
  createHqSnapshot,
  type IHqRestoreOptions,
  type IHqRestoreResult,
  inspectHqSnapshot,
  packHqSnapshot,
  restoreHqSnapshot,
  unpackHqSnapshot,
} from './controller/features/snapshots/index.ts';
export type * from './controller/providers/index.ts';
export {
  createAgentHq,
  type IAgentHq,
  type IAgentHqOptions,
  type IStorageDescriptor,
  type IStorageMaintenanceOperation,
  isPreviousRuntimeStopped,
} from './controller/runtime/index.ts';
export {
  acquireHqLock,
  getOwnerLiveness,
  HQ_LOCK_FILE,
  type IHqLockOptions,
  type IHqLockOwner,
  type IHqLockState,
  type IOwnedProcess,
  type IOwnerLiveness,
  type IProcessEnd,
  type ISpawnOptions,
  RUNTIME_DIRECTORY,
  readHqLockState,
  releaseHqLock,
  withHqLock,
} from './controller/system/index.ts';
export type { IEnvironment } from './shared/node/environment.ts';
export type { ISqliteDriver } from './shared/node/sqlite.ts';
