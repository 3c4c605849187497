import { z } from 'zod';
import { COLLABORATION_LIMITS as LIMITS } from '../limits.ts';
import {
  AbsolutePathSchema,
  IdSchema,
  type IPage,
  ProviderIdSchema,
  pageFields,
  SequenceSchema,
  ThreadNameSchema,
  WellFormedSchema,
} from '../primitives.ts';
import type {
  IAgentIdentity,
  IGrant,
  IGrantSummary,
  IInvocation,
  IMember,
  IMemberSummary,
  IMessage,
  IMessageHit,
  IMessageSummary,
  INotification,
  IOperation,
  IReportPage,
  IRequestSummary,
  IStream,
  ISubscription,
  ITask,
  ITaskStatus,
  ITaskSummary,
  IWorkRequest,
} from './records.ts';
import {
  BodySchema,
  EffectsSchema,
  LabelSchema,
  MessageKindSchema,
  PermissionsSchema,
  PlanReferenceSchema,
  ReferencesSchema,
  RequestStateSchema,
  ScopesSchema,
  SkillSelectionSchema,
  SummarySchema,
  TaskPolicySchema,
  textOfBytes,
} from './values.ts';

// No field here may gain a default. An operation's digest covers its parsed command, so that would turn the retry of
// a stored operation into a conflict.

export interface ICollaborationDeclaration<Fields extends z.ZodRawShape = z.ZodRawShape, Result = unknown> {
  summary: string;
  fields: Fields;
  /** Carries the type of the command's result. It has no value at run time. */
  result?: Result;
}

const id = IdSchema;
const taskId = IdSchema;
const agentId = IdSchema;
const streamId = IdSchema;
const requestId = IdSchema;
const plan = PlanReferenceSchema.nullish();
/** When given, the change is refused unless the record is still at this revision. */
const expectedRevision = z.int().min(1).optional();
const list = { taskId, ...pageFields };
const grantFields = {
  agentIds: z.array(agentId).max(32).nullish(),
  effects: EffectsSchema,
  scopes: ScopesSchema,
  plan,
};

function read<Result>(): <Fields extends z.ZodRawShape>(
  summary: string,
  fields: Fields,
) => ICollaborationDeclaration<Fields, Result> {
  return (summary, fields) => ({ summary, fields });
}

function change<Result>(): <Fields extends z.ZodRawShape>(
  summary: string,
  fields: Fields,
) => ICollaborationDeclaration<{ id: typeof id } & Fields, { kind: 'operation'; operation: IOperation<Result> }> {
  return (summary, fields) => ({ summary, fields: { id, ...fields } });
}

/**
 * The terms of a task request. `effects` says what the work may do, such as read or write, and `scopes` in which
 * folders. Each defaults to what both the requester and the recipient are allowed.
 */
export const RequestFieldsSchema = z.strictObject({
  targetAgentId: agentId.nullish(),
  claimable: z.boolean().optional(),
  skill: SkillSelectionSchema.nullish(),
  grantId: IdSchema.nullish(),
  grantRevision: z.int().min(1).nullish(),
  arguments: textOfBytes(LIMITS.argumentBytes).optional(),
  effects: EffectsSchema.optional(),
  scopes: ScopesSchema.optional(),
  plan,
  targetReferences: ReferencesSchema.optional(),
  returnStreamId: streamId.optional(),
});

/** Every command of `collaboration`. Those with an `id` change something, and return an operation. */
export const COLLABORATION_COMMANDS = {
  'task-create': change<ITask>()('Create a task, and a stream named `main`, both with this ID', {
    workspaceRoot: AbsolutePathSchema,
    title: SummarySchema,
    policy: TaskPolicySchema,
    plan,
  }),
  'task-read': read<ITask>()('Read a task with its policy', { taskId }),
  'tasks-list': read<IPage<ITaskSummary>>()("List the actor's tasks", pageFields),
  'task-status': read<ITaskStatus>()('Count what is pending, and say whether the task is moving', { taskId }),
  'task-policy-set': change<ITask>()('Replace the policy', { taskId, policy: TaskPolicySchema, expectedRevision }),
  'task-plan-set': change<ITask>()('Name the plan that new requests work under', {
    taskId,
    plan: PlanReferenceSchema.nullable(),
    expectedRevision,
  }),
  'task-pause': change<ITask>()('Start no more turns. Those that run go on', { taskId, expectedRevision }),
  'task-resume': change<{ task: ITask; reopenedAgentIds: string[] }>()(
    'Reopen the members, and take up what a pause, an interrupt or a restart stopped',
    { taskId, expectedRevision },
  ),
  'task-stop': change<ITask>()('End a task for good, and cancel its requests', { taskId, expectedRevision }),

  'member-add': change<IMember>()('Add a thread to a task', {
    taskId,
    agentId,
    role: LabelSchema,
    permissions: PermissionsSchema.nullish(),
  }),
  'member-read': read<IMember>()('Read a member with its permissions', { taskId, agentId }),
  'members-list': read<IPage<IMemberSummary>>()('List the members', list),
  'member-permissions-set': change<IMember>()("Replace a member's permissions", {
    taskId,
    agentId,
    permissions: PermissionsSchema.nullable(),
    expectedRevision,
  }),
  'member-pause': change<IMember>()('Let a member only read', { taskId, agentId, expectedRevision }),
  'member-resume': change<IMember>()("End a member's pause", { taskId, agentId, expectedRevision }),
  'member-revoke': change<IMember>()('Shut a member out for good, and cancel its requests', {
    taskId,
    agentId,
    expectedRevision,
  }),
  'agent-spawn': change<{ member: IMember; actionId: string; worktree?: { path: string; branch: string } }>()(
    'As an agent, start a thread that joins the task',
    {
      taskId,
      provider: ProviderIdSchema,
      purpose: SummarySchema,
      name: ThreadNameSchema.optional(),
      role: LabelSchema.optional(),
      workspaceRoot: AbsolutePathSchema.optional(),
      worktree: z.boolean().optional(),
    },
  ),
  'identity-read': read<IAgentIdentity>()('As an agent, read who you are', {
    taskId: taskId.optional(),
    ...pageFields,
  }),
  'invocation-read': read<IInvocation | null>()('As an agent, read the request that you are working on', {}),

  'stream-create': change<IStream>()('Create a stream of messages', { taskId, name: LabelSchema }),
  'stream-archive': change<IStream>()('Close a stream to all but replies to open requests', { taskId, streamId }),
  'streams-list': read<IPage<IStream>>()('List the streams, or those that an agent subscribes to', {
    ...list,
    subscriberAgentId: agentId.optional(),
  }),
  'subscription-set': change<ISubscription>()('Subscribe an agent to a stream, or end that', {
    taskId,
    streamId,
    agentId,
    isSubscribed: z.boolean(),
  }),
  'subscription-advance': change<ISubscription>()('As an agent, note how far you have read', {
    taskId,
    streamId,
    readSequence: SequenceSchema,
  }),
  'subscriptions-list': read<IPage<ISubscription>>()("List a stream's subscribers", { ...list, streamId }),

  'grant-create': change<IGrant>()('Allow requests to name a skill', {
    taskId,
    skill: SkillSelectionSchema,
    ...grantFields,
  }),
  'grant-update': change<IGrant>()('Change a grant, which blocks requests that name its old revision', {
    taskId,
    grantId: IdSchema,
    ...grantFields,
    expectedRevision,
  }),
  'grant-revoke': change<IGrant>()('End a grant', { taskId, grantId: IdSchema, expectedRevision }),
  'grant-read': read<IGrant>()('Read a grant with its scopes', { taskId, grantId: IdSchema }),
  'grants-list': read<IPage<IGrantSummary>>()('List the grants', list),

  'message-publish': change<{ message: IMessageSummary; request: IRequestSummary | null }>()(
    'Publish a message. With `request`, it also asks for work',
    {
      taskId,
      streamId,
      messageKind: MessageKindSchema,
      summary: SummarySchema,
      body: BodySchema,
      references: ReferencesSchema.optional(),
      replyToMessageId: IdSchema.nullish(),
      request: RequestFieldsSchema.nullish(),
      parentRequestId: requestId.optional(),
    },
  ),
  'message-read': read<IMessage>()('Read a message with its body and references', { taskId, messageId: IdSchema }),
  'messages-list': read<IPage<IMessageSummary>>()('List messages', { ...list, streamId: streamId.optional() }),
  'messages-search': read<IPage<IMessageHit>>()('Find a phrase in messages and reports', {
    ...list,
    text: WellFormedSchema.max(LIMITS.searchCharacters).regex(/\S/, 'Expected some text to look for'),
    streamId: streamId.optional(),
  }),
  'message-acknowledge': change<INotification>()('As an agent, mark a notification as dealt with', {
    taskId,
    messageId: IdSchema,
  }),
  'notifications-list': read<IPage<INotification & { message: IMessageSummary }>>()("List an agent's notifications", {
    ...list,
    agentId,
    isUnacknowledged: z.literal(true).optional(),
  }),

  'request-read': read<IWorkRequest>()('Read a request', { taskId, requestId }),
  'requests-list': read<IPage<IRequestSummary>>()('List requests', {
    ...list,
    state: RequestStateSchema.optional(),
    assigneeAgentId: agentId.optional(),
    parentRequestId: requestId.optional(),
  }),
  'request-claim': change<IRequestSummary>()('As an agent, take an open request', { taskId, requestId }),
  'request-dispatch': change<IRequestSummary>()("Allow a request's next turn, outside the automatic budget", {
    taskId,
    requestId,
  }),
  'request-input': change<IRequestSummary>()("Answer a request's question, so that it goes on", {
    taskId,
    requestId,
    text: BodySchema.regex(/\S/, 'Expected some text'),
  }),
  'request-resolve': change<IRequestSummary>()('Settle a request that no turn is running for', {
    taskId,
    requestId,
    outcome: z.enum(['completed', 'failed']),
    summary: SummarySchema,
  }),
  'request-cancel': change<IRequestSummary>()('Cancel a request, and interrupt its turn. Its children go on', {
    taskId,
    requestId,
  }),
  'report-read': read<IReportPage>()('Read a report, a part at a time', {
    taskId,
    reportId: IdSchema,
    maxBytes: z.int().min(4).max(LIMITS.reportPageBytes).optional(),
    cursor: pageFields.cursor,
  }),
  'operation-read': read<IOperation>()("Read a change's receipt", { taskId, operationId: IdSchema }),
  'fanout-recover': change<{ pendingFanouts: number }>()('Try again what notification or dispatch left undone', {
    taskId,
  }),
};

type ICommands = typeof COLLABORATION_COMMANDS;

export type ICollaborationKind = keyof ICommands;
type IFields<Shape extends z.ZodRawShape> = keyof Shape extends never ? unknown : z.infer<z.ZodObject<Shape>>;
export type ICollaborationCommand<Kind extends ICollaborationKind = ICollaborationKind> = {
  [Each in Kind]: { kind: Each } & IFields<ICommands[Each]['fields']>;
}[Kind];
export type ICollaborationResult<Kind extends ICollaborationKind = ICollaborationKind> = Required<
  ICommands[Kind]
>['result'];

/** The kinds of `collaboration` command that change something. */
export type IChangeKind = Extract<ICollaborationCommand, { id: string }>['kind'];
export type IReadKind = Exclude<ICollaborationKind, IChangeKind>;
/** The `result` in the operation that a change returns. */
export type IChangeResult<Kind extends IChangeKind> =
  ICollaborationResult<Kind> extends { operation: IOperation<infer Result> } ? Result : never;

const variants = Object.entries(COLLABORATION_COMMANDS).map(([kind, { fields }]) =>
  z.strictObject({ kind: z.literal(kind), ...fields }),
);

export const CollaborationCommandSchema = z.discriminatedUnion(
  'kind',
  variants as unknown as [z.ZodObject, ...z.ZodObject[]],
) as z.ZodType as z.ZodType<ICollaborationCommand>;
