/// <reference lib="esnext.disposable" preserve="true" />

export {
  connect,
  type HqClient,
  type IAdoptOptions,
  type IAnswers,
  type IApprovalDecision,
  type IApprovalHandler,
  type IApprovalHandlers,
  type IApprovals,
  type IConnectOptions,
  type ICreateTaskOptions,
  type ICreateThreadOptions,
  type IElicitationAnswer,
  type IItemOptions,
  type IMergeOptions,
  type IOptionChoice,
  type IOutputSchema,
  type IPendingApproval,
  type IPendingLogin,
  type IPlanChange,
  type IPlanOperator,
  type IRemoveOptions,
  type IReplyAnswer,
  type IReplyOptions,
  type IReplyReceipt,
  type IRequestOptions,
  type IRequestOutcome,
  type ISearchOptions,
  type ISendOptions,
  type ISessionListOptions,
  type ISessionScope,
  type ISkillInvocation,
  type ISubscribeOptions,
  type ITaskFields,
  type ITaskKind,
  type ITaskMember,
  type ITaskOutcome,
  type ITaskOwner,
  type ITaskWaitOptions,
  type IThreads,
  type ITurnChoice,
  type ITurnOptions,
  type ITurnOutcome,
  type ITurnStatus,
  type ITurns,
  type ITypedSchema,
  type IUndoOptions,
  type IWaitOptions,
  type IWholeReport,
  type Plan,
  type Plans,
  type Provider,
  requestAgentHq,
  type Session,
  type Sessions,
  type Task,
  type TaskRequest,
  type Tasks,
  type Thread,
  type ThreadMcp,
  type Turn,
  type Worktrees,
} from './controller/client/index.ts';
export {
  completeMilestone,
  type ICompleteMilestoneOptions,
  type IFailedCheck,
  type IPlanRunEvent,
  type IPlanRunResult,
  type IRunPlanOptions,
  type ITurnFollower,
  retryTask,
  runPlan,
} from './controller/client/workflows/index.ts';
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
