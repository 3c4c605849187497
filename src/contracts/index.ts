export * from './accounts.ts';
export * from './actions.ts';
export * from './approvals.ts';
export * from './browser.ts';
export * from './catalog.ts';
export type {
  IChangeKind,
  IChangeResult,
  ICollaborationCommand,
  ICollaborationKind,
  ICollaborationResult,
  IReadKind,
} from './collaboration/commands.ts';
export { COLLABORATION_COMMANDS, CollaborationCommandSchema } from './collaboration/commands.ts';
export type * from './collaboration/records.ts';
export { isRequestFinished } from './collaboration/request-state.ts';
export type {
  IActor,
  IArtifactReference,
  IAuthor,
  IBlockedReason,
  IMemberState,
  IMessageKind,
  IPermissions,
  IPlanReference,
  IReach,
  IRequestState,
  IScope,
  ISkillSelection,
  ITaskPolicy,
  ITaskState,
  IWorkEffect,
} from './collaboration/values.ts';
export * from './commands.ts';
export type { IErrorBody, IErrorCode, IErrorIssue, IErrorKind, IHqErrorOptions } from './errors.ts';
export { ERROR_CODE_KINDS, ERROR_KINDS, HqError, PUBLIC_ERROR_CODES, PUBLIC_ERROR_MESSAGES } from './errors.ts';
export * from './events.ts';
export * from './history.ts';
export * from './inputs.ts';
export * from './items.ts';
export { COLLABORATION_LIMITS, LIMITS, PLAN_LIMITS } from './limits.ts';
export type {
  IPlanChangeKind,
  IPlanCommand,
  IPlanFields,
  IPlanKind,
  IPlanReadKind,
  IPlanResult,
} from './plans/commands.ts';
export { PLAN_COMMANDS, PlanCommandSchema } from './plans/commands.ts';
export type * from './plans/records.ts';
export type {
  IActionPlanContext,
  ICheckoutClaim,
  ICheckoutEvidence,
  IExecutionContext,
  IExpectedPlan,
  IOperatorEvent,
  IPlanCheck,
  IPlanCheckpoint,
  IPlanRevision,
  IPlanState,
  IProgress,
} from './plans/values.ts';
export { ActionPlanContextSchema, PlanRevisionSchema } from './plans/values.ts';
export type { IPage } from './primitives.ts';
export { ErrorBodySchema, ProviderIdSchema, ThreadNameSchema } from './primitives.ts';
export * from './providers.ts';
export { isReceiptFinal, isReceiptSettled } from './receipt-state.ts';
export * from './receipts.ts';
export * from './sessions.ts';
export * from './settings.ts';
export type { IMachineLock, IPruneResult, IStorageUse } from './storage.ts';
export * from './threads.ts';
export {
  ChangedFileSchema,
  FilesChangeSchema,
  type IChangedFile,
  type ICommitSummary,
  type IFilesChange,
  type IMergePreview,
  type IRemovalPreview,
  type ITurnDiff,
  type IUndoPreview,
  type IWorktree,
  type IWorktreeOption,
  type IWorktreeStatus,
  MergePreviewSchema,
  RemovalPreviewSchema,
  TurnDiffSchema,
  UndoPreviewSchema,
  WorktreeSchema,
  WorktreeStatusSchema,
} from './worktrees.ts';
