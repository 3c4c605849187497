import { z } from 'zod';
import { PLAN_LIMITS as LIMITS } from '../limits.ts';
import { AbsolutePathSchema, IdSchema, Sha256Schema, TimestampSchema, WellFormedSchema } from '../primitives.ts';
import { EXCLUDED_FOLDERS, isEvidencePath } from './evidence-paths.ts';

// The plan values that appear both in commands and in `coordination.json`.

const LabelSchema = WellFormedSchema.trim().min(1).max(128);
const NoteSchema = WellFormedSchema.trim().min(1).max(LIMITS.noteCharacters);

/**
 * Identifies one version of a plan's requirements by two digests. `breakdownDigest` is null when the plan has no
 * milestones.
 */
export const PlanRevisionSchema = z.strictObject({
  planDigest: Sha256Schema,
  breakdownDigest: Sha256Schema.nullable(),
});
export type IPlanRevision = z.infer<typeof PlanRevisionSchema>;

export const ExecutionContextSchema = z.strictObject({
  kind: z.literal('execution'),
  authorizationId: IdSchema,
  /** Null for a plan that has no milestones. */
  milestoneId: IdSchema.nullable(),
  mode: LabelSchema,
  revision: PlanRevisionSchema,
});
export type IExecutionContext = z.infer<typeof ExecutionContextSchema>;

/**
 * What lets a thread work on a plan: an authorization to carry it out or, with the kind `planning`, permission to edit
 * it while it is being revised.
 */
export const ActionPlanContextSchema = z.discriminatedUnion('kind', [
  ExecutionContextSchema,
  z.strictObject({ kind: z.literal('planning'), revisionId: IdSchema, invocationId: IdSchema }),
]);
export type IActionPlanContext = z.infer<typeof ActionPlanContextSchema>;

/** The revision that a caller expects. Without a `directory`, it refers to the plan that the thread is bound to. */
export const ExpectedPlanSchema = PlanRevisionSchema.extend({ directory: AbsolutePathSchema.optional() });
export type IExpectedPlan = z.infer<typeof ExpectedPlanSchema>;

/** The fields that say who made a decision, and where it was made. The controller verifies neither. */
export const operatorFields = {
  operatorId: LabelSchema,
  source: z.strictObject({ kind: z.enum(['user-action', 'user-message']), reference: NoteSchema }),
};

export const OperatorEventSchema = z.object({ id: IdSchema, ...operatorFields, recordedAt: TimestampSchema });
export type IOperatorEvent = z.infer<typeof OperatorEventSchema>;

export const ModeSchema = LabelSchema;
export const SkillNameSchema = LabelSchema;

/** A check that the operator ran. The controller never runs it. */
export const PlanCheckSchema = z.strictObject({
  command: NoteSchema,
  reference: NoteSchema,
  exitCode: z.literal(0, 'A check that failed is no evidence of completion').optional(),
});
export type IPlanCheck = z.infer<typeof PlanCheckSchema>;

export const CheckoutClaimSchema = z.strictObject({
  repository: NoteSchema,
  directory: AbsolutePathSchema,
  claimReference: NoteSchema,
  paths: z
    .array(
      WellFormedSchema.refine(
        isEvidencePath,
        `Expected an exact relative path, with no "." or "..", and outside ${EXCLUDED_FOLDERS.join(', ')}`,
      ),
    )
    .max(LIMITS.checkoutPaths),
});
export type ICheckoutClaim = z.infer<typeof CheckoutClaimSchema>;

export const CheckoutEvidenceSchema = z.object({
  repository: z.string(),
  directory: z.string(),
  claimReference: z.string(),
  branch: z.string().nullable(),
  head: z.string().nullable(),
  files: z.array(
    z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('file'), path: z.string(), sha256: z.string(), byteCount: z.int() }),
      z.object({ kind: z.literal('link'), path: z.string(), target: z.string() }),
      z.object({ kind: z.literal('deleted'), path: z.string() }),
    ]),
  ),
});
export type ICheckoutEvidence = z.infer<typeof CheckoutEvidenceSchema>;

export const ProgressSchema = z.enum(['pending', 'in progress', 'done']);
export type IProgress = z.infer<typeof ProgressSchema>;

/** A plan's milestones as they were at one moment, each with its status and digest. */
export const InventorySchema = z.array(
  z.object({ id: z.string(), title: z.string(), status: ProgressSchema, digest: z.string() }),
);

export const CompletionSchema = z.object({
  event: OperatorEventSchema,
  milestoneId: z.string().nullable(),
  revision: PlanRevisionSchema,
  /** The digest of the milestone's requirements, or of the whole plan's. */
  contractDigest: z.string(),
  sharedDigest: z.string().nullable(),
  checks: z.array(PlanCheckSchema),
  checkouts: z.array(CheckoutEvidenceSchema),
  /** Whether the work was reopened, so that this completion no longer counts. */
  isReopened: z.boolean(),
});
export type IPlanCompletion = z.infer<typeof CompletionSchema>;

/** The state of a plan when a person began to revise it. It describes the last finalized version, if there is one. */
export const CheckpointSchema = z.object({
  revision: PlanRevisionSchema.nullable(),
  /** The milestones when the revising began. Null when the plan had none. */
  milestones: InventorySchema.nullable(),
  completionIds: z.array(z.string()),
  checkouts: z.array(CheckoutEvidenceSchema),
});
export type IPlanCheckpoint = z.infer<typeof CheckpointSchema>;

export const PlanStateSchema = z.enum([
  'revising',
  'needs-plan-approval',
  'needs-breakdown',
  'needs-sequence-approval',
  'ready',
  'in-progress',
  'completed',
  'blocked',
]);
export type IPlanState = z.infer<typeof PlanStateSchema>;
