// Schemas for the types in records.ts, from which the gateway's OpenAPI document is made. They are apart from those
// types so that a controller does not build them as it starts. results.ts has the compiler check that the two agree.

import { z } from 'zod';
import type { IErrorCode } from '../../../shared/base/errors.ts';
import { SequenceSchema, TimestampSchema } from '../primitives.ts';
import {
  ActorSchema,
  BlockedReasonSchema,
  EffectsSchema,
  MemberStateSchema,
  MessageKindSchema,
  PermissionsSchema,
  PlanReferenceSchema,
  ReferencesSchema,
  RequestStateSchema,
  ScopesSchema,
  SkillSelectionSchema,
  TaskPolicySchema,
  TaskStateSchema,
} from './values.ts';

const text = z.string();
const textOrNull = z.string().nullable();
const errorCode = (z.string() as z.ZodType<IErrorCode>).nullable();
const plan = PlanReferenceSchema.nullable();
const record = { id: text, taskId: text, createdAt: TimestampSchema };
const reach = { effects: EffectsSchema, scopes: ScopesSchema };

export const TaskSummarySchema = z.object({
  id: text,
  title: text,
  workspaceRoot: text,
  owner: text,
  state: TaskStateSchema,
  revision: z.int(),
  spawnCount: z.int(),
  automaticTurnCount: z.int(),
  createdAt: TimestampSchema,
  updatedAt: TimestampSchema,
});
export const TaskSchema = TaskSummarySchema.extend({ policy: TaskPolicySchema, plan });

export const PendingCountsSchema = z.object({ requests: z.int(), claimable: z.int(), unacknowledged: z.int() });

export const TaskStatusSchema = z.object({
  task: TaskSummarySchema,
  pending: PendingCountsSchema,
  isProgressing: z.boolean(),
  pendingFanouts: z.int(),
  fanoutFailure: errorCode,
  dispatchFailure: errorCode,
});

export const MemberSummarySchema = z.object({
  agentId: text,
  taskId: text,
  name: text,
  provider: text,
  role: text,
  parentAgentId: textOrNull,
  purpose: textOrNull,
  state: MemberStateSchema,
  revision: z.int(),
  createdAt: TimestampSchema,
});
export const MemberSchema = MemberSummarySchema.extend({ permissions: PermissionsSchema.nullable() });

export const MessageStreamSchema = z.object({ ...record, name: text, isArchived: z.boolean() });

export const SubscriptionSchema = z.object({
  taskId: text,
  streamId: text,
  agentId: text,
  isSubscribed: z.boolean(),
  readSequence: SequenceSchema,
});

export const GrantSummarySchema = z.object({
  ...record,
  skill: SkillSelectionSchema,
  revision: z.int(),
  isRevoked: z.boolean(),
});
export const GrantSchema = GrantSummarySchema.extend({ ...reach, agentIds: z.array(text).nullable(), plan });

export const AuthorSchema = z.discriminatedUnion('kind', [
  ...ActorSchema.options,
  z.object({ kind: z.literal('runtime') }),
]);

export const MessageSummarySchema = z.object({
  ...record,
  sequence: SequenceSchema,
  streamId: text,
  messageKind: MessageKindSchema,
  author: AuthorSchema,
  summary: text,
  replyToMessageId: textOrNull,
  reportId: textOrNull,
});
export const MessageSchema = MessageSummarySchema.extend({ body: text, references: ReferencesSchema });
export const MessageHitSchema = MessageSummarySchema.extend({
  reportMatch: z.object({ reportId: text, sha256: text, excerpt: text }).optional(),
});

export const NotificationSchema = z.object({
  taskId: text,
  messageId: text,
  agentId: text,
  nativeActionId: textOrNull,
  deliveredAt: TimestampSchema.nullable(),
  acknowledgedAt: TimestampSchema.nullable(),
});
export const NotificationWithMessageSchema = NotificationSchema.extend({ message: MessageSummarySchema });

export const FailureReasonSchema = z.enum([
  'agent-reported',
  'host-resolved',
  'missing-envelope',
  'invalid-envelope',
  'wrong-request',
  'report-too-large',
  'children-pending',
  'invalid-child-wait',
  'native-error',
  'not-delivered',
  'outcome-unknown',
]);

export const WorkRequestSummarySchema = z.object({
  ...record,
  summary: text,
  requester: ActorSchema,
  assigneeAgentId: textOrNull,
  parentRequestId: textOrNull,
  state: RequestStateSchema,
  dispatchBlockedReason: BlockedReasonSchema.nullable(),
  requiredAuthority: z.enum(['requester', 'operator']).nullable(),
  failureReason: FailureReasonSchema.nullable(),
  lastReportId: textOrNull,
  lastReplyId: textOrNull,
  dispatchCount: z.int(),
  updatedAt: TimestampSchema,
});
export const WorkRequestSchema = WorkRequestSummarySchema.extend({
  ...reach,
  streamId: text,
  returnStreamId: text,
  skill: SkillSelectionSchema.nullable(),
  grantId: textOrNull,
  grantRevision: z.int().nullable(),
  arguments: text,
  plan,
  targetReferences: ReferencesSchema,
  parentActionId: textOrNull,
  dispatchBlockedDetail: textOrNull,
  pendingActionId: textOrNull,
  currentActionId: textOrNull,
  lastActionId: textOrNull,
  recoveryActionId: textOrNull,
  childRequestIds: z.array(text),
  waitGeneration: z.int(),
  continuationActionId: textOrNull,
});

export const ReportSchema = z.object({
  ...record,
  requestId: text,
  actionId: text,
  replyMessageId: text,
  author: ActorSchema,
  provenance: z.object({ provider: text, nativeId: textOrNull, turnId: textOrNull }),
  outcome: z.enum(['completed', 'waiting-children', 'needs-input', 'paused', 'failed']),
  byteCount: z.int(),
  sha256: text,
});
export const ReportPageSchema = z.object({ report: ReportSchema, text, offsetBytes: z.int(), nextCursor: textOrNull });

const invocationBlockedReason = z.enum([...BlockedReasonSchema.options, 'request-ended']).nullable();

export const InvocationSchema = z.object({
  task: TaskSummarySchema,
  request: WorkRequestSchema,
  agentId: text,
  actionId: text,
  grant: GrantSchema.nullable(),
  permissions: PermissionsSchema,
  blockedReason: invocationBlockedReason,
});

export const AgentIdentitySchema = z.object({
  identity: z.object({
    agentId: text,
    name: text,
    provider: text,
    nativeId: textOrNull,
    runtimeEpoch: text,
    workspaceRoot: text,
    tasks: z.array(TaskSummarySchema),
    nextCursor: textOrNull,
    selectedTask: TaskSummarySchema.nullable(),
    membership: MemberSummarySchema.nullable(),
    permissions: PermissionsSchema.nullable(),
    invocation: z
      .object({ requestId: text, actionId: text, summary: text, blockedReason: invocationBlockedReason })
      .nullable(),
  }),
  pending: PendingCountsSchema.nullable(),
  waiting: z.object({
    data: z.array(z.object({ requestId: text, waitGeneration: z.int(), childCount: z.int() })),
    hasMore: z.boolean(),
  }),
});
