// The schema of what each `collaboration` command returns, for the gateway's OpenAPI document. The compiler checks each
// against the type that commands.ts declares.

import { z } from 'zod';
import type { IAgreement } from '../agreement.ts';
import { pageOf, TimestampSchema } from '../primitives.ts';
import type { IChangeKind, IChangeResult, ICollaborationResult, IReadKind } from './commands.ts';
import {
  AgentIdentitySchema,
  GrantSchema,
  GrantSummarySchema,
  InvocationSchema,
  MemberSchema,
  MemberSummarySchema,
  MessageHitSchema,
  MessageSchema,
  MessageStreamSchema,
  MessageSummarySchema,
  NotificationSchema,
  NotificationWithMessageSchema,
  ReportPageSchema,
  SubscriptionSchema,
  TaskSchema,
  TaskStatusSchema,
  TaskSummarySchema,
  WorkRequestSchema,
  WorkRequestSummarySchema,
} from './record-schemas.ts';
import { ActorSchema } from './values.ts';

type IChangeResults = { [Kind in IChangeKind]: IChangeResult<Kind> };
/** `operation-read` is left out, since its declared type does not say which result goes with which command. */
type IReadResults = { [Kind in Exclude<IReadKind, 'operation-read'>]: ICollaborationResult<Kind> };
type ISchemasFor<Results> = { [Kind in keyof Results]: z.ZodType<Results[Kind]> };
type ITypesOf<Schemas> = { [Kind in keyof Schemas]: z.infer<Schemas[Kind]> };

const CHANGE_RESULTS = {
  'task-create': TaskSchema,
  'task-policy-set': TaskSchema,
  'task-plan-set': TaskSchema,
  'task-pause': TaskSchema,
  'task-resume': z.object({ task: TaskSchema, reopenedAgentIds: z.array(z.string()) }),
  'task-stop': TaskSchema,
  'member-add': MemberSchema,
  'member-permissions-set': MemberSchema,
  'member-pause': MemberSchema,
  'member-resume': MemberSchema,
  'member-revoke': MemberSchema,
  'agent-spawn': z.object({
    member: MemberSchema,
    actionId: z.string(),
    worktree: z.object({ path: z.string(), branch: z.string() }).optional(),
  }),
  'stream-create': MessageStreamSchema,
  'stream-archive': MessageStreamSchema,
  'subscription-set': SubscriptionSchema,
  'subscription-advance': SubscriptionSchema,
  'grant-create': GrantSchema,
  'grant-update': GrantSchema,
  'grant-revoke': GrantSchema,
  'message-publish': z.object({ message: MessageSummarySchema, request: WorkRequestSummarySchema.nullable() }),
  'message-acknowledge': NotificationSchema,
  'request-claim': WorkRequestSummarySchema,
  'request-dispatch': WorkRequestSummarySchema,
  'request-input': WorkRequestSummarySchema,
  'request-resolve': WorkRequestSummarySchema,
  'request-cancel': WorkRequestSummarySchema,
  'fanout-recover': z.object({ pendingFanouts: z.int() }),
} satisfies ISchemasFor<IChangeResults>;

const READ_RESULTS = {
  'task-read': TaskSchema,
  'tasks-list': pageOf(TaskSummarySchema),
  'task-status': TaskStatusSchema,
  'member-read': MemberSchema,
  'members-list': pageOf(MemberSummarySchema),
  'identity-read': AgentIdentitySchema,
  'invocation-read': InvocationSchema.nullable(),
  'streams-list': pageOf(MessageStreamSchema),
  'subscriptions-list': pageOf(SubscriptionSchema),
  'grant-read': GrantSchema,
  'grants-list': pageOf(GrantSummarySchema),
  'message-read': MessageSchema,
  'messages-list': pageOf(MessageSummarySchema),
  'messages-search': pageOf(MessageHitSchema),
  'notifications-list': pageOf(NotificationWithMessageSchema),
  'request-read': WorkRequestSchema,
  'requests-list': pageOf(WorkRequestSummarySchema),
  'report-read': ReportPageSchema,
} satisfies ISchemasFor<IReadResults>;

export type IChangeResultsAgree = IAgreement<IChangeResults, ITypesOf<typeof CHANGE_RESULTS>>;
export type IReadResultsAgree = IAgreement<IReadResults, ITypesOf<typeof READ_RESULTS>>;

const operations = Object.entries(CHANGE_RESULTS).map(([kind, result]) =>
  z.object({
    id: z.string(),
    taskId: z.string(),
    actor: ActorSchema,
    commandKind: z.literal(kind),
    digest: z.string(),
    result,
    createdAt: TimestampSchema,
  }),
);

export const OperationSchema: z.ZodType = z.discriminatedUnion(
  'commandKind',
  operations as unknown as [z.ZodObject, ...z.ZodObject[]],
);

export const OperationResultSchema: z.ZodType = z.object({ kind: z.literal('operation'), operation: OperationSchema });

/** The schema of each command's result, by the command's kind. */
export const COLLABORATION_RESULTS: Readonly<Record<string, z.ZodType>> = {
  ...READ_RESULTS,
  'operation-read': OperationSchema,
  ...Object.fromEntries(Object.keys(CHANGE_RESULTS).map((kind) => [kind, OperationResultSchema])),
};

export const CollaborationResultSchema: z.ZodType = z.union([...new Set(Object.values(COLLABORATION_RESULTS))]);
