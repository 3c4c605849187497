/// <reference lib="esnext.disposable" preserve="true" />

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
export type { IAcpAgent } from './controller/providers/acp/agents.ts';
export type * from './controller/providers/port.ts';
export type * from './controller/providers/port-context.ts';
export type * from './controller/providers/port-history.ts';
export type * from './controller/providers/port-reads.ts';
export type * from './controller/providers/port-tools.ts';
export type * from './controller/providers/port-turns.ts';
export type { IAgentHq } from './controller/runtime/agent-hq.ts';
export { createAgentHq } from './controller/runtime/create.ts';
export type { IStorageDescriptor, IStorageMaintenanceOperation } from './controller/runtime/maintenance.ts';
export type { IAgentHqOptions } from './controller/runtime/options.ts';
export { isPreviousRuntimeStopped } from './controller/runtime/ownership.ts';
export { acquireHqLock, type IHqLockOptions, withHqLock } from './controller/system/locks/acquire.ts';
export type { IHqLockOwner, IHqLockState, IOwnerLiveness } from './controller/system/locks/lock-file.ts';
export {
  getOwnerLiveness,
  HQ_LOCK_FILE,
  RUNTIME_DIRECTORY,
  readHqLockState,
  releaseHqLock,
} from './controller/system/locks/lock-file.ts';
export type { IOwnedProcess, IProcessEnd, ISpawnOptions } from './controller/system/owned-process.ts';
export type { IEnvironment } from './shared/node/environment.ts';
export type { ISqliteDriver } from './shared/node/sqlite.ts';
