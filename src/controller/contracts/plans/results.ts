// Schemas for the types in records.ts, from which the gateway's OpenAPI document is made. They are apart from those
// types so that a controller does not build them as it starts. The compiler checks that the two agree.

import { z } from 'zod';
import type { IAgreement } from '../agreement.ts';
import { ThreadStateSchema } from '../threads/threads.ts';
import type { IPlanResult } from './commands.ts';
import {
  ActionPlanContextSchema,
  CheckpointSchema,
  OperatorEventSchema,
  PlanCheckSchema,
  PlanRevisionSchema,
  PlanStateSchema,
  ProgressSchema,
} from './values.ts';

const text = z.string();
const textOrNull = z.string().nullable();

export const PlanProblemSchema = z.object({
  file: z.enum(['plan.md', 'milestones.md', 'coordination.json']),
  line: z.int(),
  message: text,
});

export const PlanBlockerReasonSchema = z.enum([
  'invalid',
  'write-pending',
  'revising',
  'contract-changed',
  'nonconforming',
  'plan-unapproved',
  'stale-binding',
  'not-finalized',
  'sequence-unapproved',
  'done-without-evidence',
  'completed',
  'revoked',
  'superseded',
  'restarted',
  'not-authorized',
  'stale-revision',
]);

export const PlanBlockerSchema = z.object({ reason: PlanBlockerReasonSchema, message: text });

export const MilestoneSchema = z.object({
  id: textOrNull,
  ordinal: z.int(),
  title: text,
  status: ProgressSchema.nullable(),
  isCompleted: z.boolean(),
  isChangedSinceCompletion: z.boolean(),
  isUnmarked: z.boolean(),
  line: z.int(),
  digest: text,
  text,
});

export const PlanThreadSchema = z.object({
  threadId: text,
  name: text,
  state: ThreadStateSchema,
  plan: ActionPlanContextSchema,
});

export const PlanAuthorizationSchema = z.object({
  id: text,
  mode: text,
  milestoneIds: z.array(text),
  revision: PlanRevisionSchema,
  isActive: z.boolean(),
  closure: PlanBlockerSchema.extend({ interruptedActionIds: z.array(text) }).nullable(),
});

export const PlanRevisingSchema = z.object({
  revisionId: text,
  invocationId: text,
  skill: text,
  lease: z.enum(['stopping', 'editing', 'blocked', 'expired']),
  detail: textOrNull,
  checkpoint: CheckpointSchema,
});

export const PlanClaimSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('approve-plan'), event: OperatorEventSchema }),
  z.object({ kind: z.literal('approve-sequence'), event: OperatorEventSchema }),
  z.object({
    kind: z.literal('complete'),
    event: OperatorEventSchema,
    milestoneId: textOrNull,
    checks: z.array(PlanCheckSchema),
  }),
]);

export const PlanDisagreementSchema = z.object({ message: text, sha256: textOrNull, claims: z.array(PlanClaimSchema) });

export const PlanStatusSchema = z.object({
  directory: text,
  planId: textOrNull,
  title: textOrNull,
  state: PlanStateSchema,
  revision: PlanRevisionSchema.nullable(),
  hashes: z.object({ plan: textOrNull, milestones: textOrNull }),
  approvals: z.object({ plan: OperatorEventSchema.nullable(), sequence: OperatorEventSchema.nullable() }),
  finalization: z
    .object({ event: OperatorEventSchema, revision: PlanRevisionSchema, sha256: textOrNull, isCurrent: z.boolean() })
    .nullable(),
  skillsBinding: z.enum(['none', 'current', 'stale']),
  blockers: z.array(PlanBlockerSchema),
  problems: z.array(PlanProblemSchema),
  disagreement: PlanDisagreementSchema.nullable(),
  milestoneCount: z.int(),
  completedCount: z.int(),
  nextMilestoneId: textOrNull,
  authorization: PlanAuthorizationSchema.nullable(),
  revising: PlanRevisingSchema.nullable(),
  unmatchedEvidence: z.array(z.object({ milestoneId: text, completionId: text })),
  pendingActionId: textOrNull,
  threads: z.array(PlanThreadSchema),
});

export const PlanTextsSchema = z.object({ plan: textOrNull, milestones: textOrNull });

const status = PlanStatusSchema;

export const PlanResultSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('status'), status }),
  z.object({ kind: z.literal('registered'), status }),
  z.object({ kind: z.literal('finalized'), status, content: textOrNull }),
  z.object({
    kind: z.literal('milestones'),
    data: z.array(MilestoneSchema),
    nextCursor: textOrNull,
    revision: PlanRevisionSchema,
  }),
  z.object({ kind: z.literal('review'), status, current: PlanTextsSchema, approved: PlanTextsSchema }),
  z.object({ kind: z.literal('execution-check'), isAllowed: z.boolean(), blocker: PlanBlockerSchema.nullable() }),
]) satisfies z.ZodType<IPlanResult>;

export type IPlanResultsAgree = IAgreement<IPlanResult, z.infer<typeof PlanResultSchema>>;
