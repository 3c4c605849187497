// `jg-agent-hq/contracts`: the schemas, types and limits of every request, result and event. Each feature has a folder
// here. All of it is safe to load in a browser.
export type { IErrorBody, IErrorCode, IErrorIssue, IErrorKind, IHqErrorOptions } from '../../shared/base/errors.ts';
export {
  ERROR_CODE_KINDS,
  ERROR_KINDS,
  HqError,
  PUBLIC_ERROR_CODES,
  PUBLIC_ERROR_MESSAGES,
} from '../../shared/base/errors.ts';
export * from './browser-actions/browser.ts';
export * from './catalog/accounts.ts';
export * from './catalog/catalog.ts';
export { type INamedAccount, NamedAccountSchema } from './catalog/named-accounts.ts';
export * from './commands.ts';
export {
  ConfigFileSchema,
  type IConfigFile,
  type IConfigValue,
  type IProjectConfig,
  ProjectConfigSchema,
} from './config/config.ts';
export * from './events/events.ts';
export * from './history/history.ts';
export * from './history/sessions.ts';
export { type IInbox, type IInboxItem, InboxSchema } from './inbox/inbox.ts';
export type { IProject, IProjectInbox } from './inbox/projects.ts';
export { hasJobEnded } from './jobs/job-state.ts';
export {
  BacklogEntrySchema,
  BatchSchema,
  ComparisonSchema,
  type IBacklogEntry,
  type IBatch,
  type IComparison,
  type IJob,
  type IJobAgent,
  type IJobCheck,
  type IJobReport,
  type IJobState,
  type IJobTurn,
  type IPick,
  JobReportSchema,
  JobSchema,
  PickSchema,
} from './jobs/jobs.ts';
export { type IJobLimits, type IJobOptions, type IWork, WorkSchema } from './jobs/options.ts';
export { type ISchedule, ScheduleSchema } from './jobs/schedules.ts';
export { COLLABORATION_LIMITS, JOB_LIMITS, LIMITS, PLAN_LIMITS, PROGRAM_TOOL_LIMITS } from './limits.ts';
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
export { type IToolCallRecord, ToolCallSchema } from './program-tools/commands.ts';
export type { IMachineLock, IPruneResult, IStorageUse } from './storage/storage.ts';
export type {
  IChangeKind,
  IChangeResult,
  ICollaborationCommand,
  ICollaborationKind,
  ICollaborationResult,
  IReadKind,
} from './tasks/commands.ts';
export { COLLABORATION_COMMANDS, CollaborationCommandSchema } from './tasks/commands.ts';
export type * from './tasks/records.ts';
export { isRequestFinished } from './tasks/request-state.ts';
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
} from './tasks/values.ts';
export * from './threads/actions.ts';
export * from './threads/approvals.ts';
export * from './threads/inputs.ts';
export * from './threads/items.ts';
export * from './threads/providers.ts';
export { isReceiptFinal, isReceiptSettled } from './threads/receipt-state.ts';
export * from './threads/receipts.ts';
export * from './threads/settings.ts';
export type { IMcpServerConfig, ISetupChange, IToolDefinition } from './threads/setup.ts';
export {
  CostReportSchema,
  CostSchema,
  type ICost,
  type ICostReport,
  type ISpending,
  SpendingSchema,
} from './threads/spending.ts';
export * from './threads/threads.ts';
export {
  type IWorkDescription,
  type IWorktreeLog,
  type IWorktreeResult,
  WorktreeResultSchema,
} from './worktrees/delivery.ts';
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
} from './worktrees/worktrees.ts';
