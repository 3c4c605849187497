import { z } from 'zod';
import { PLAN_LIMITS as LIMITS } from '../limits.ts';
import { AbsolutePathSchema, IdSchema, pageFields, Sha256Schema } from '../primitives.ts';
import type { IPlanResults } from './records.ts';
import {
  CheckoutClaimSchema,
  ModeSchema,
  operatorFields,
  PlanCheckSchema,
  PlanRevisionSchema,
  SkillNameSchema,
} from './values.ts';

// No field here may gain a default: a change's digest covers its parsed command.

export interface IPlanDeclaration<Fields extends z.ZodRawShape, Tag extends keyof IPlanResults> {
  summary: string;
  fields: Fields;
  /** The kinds of result that the command can return. */
  results: Tag[];
}

function declare<Fields extends z.ZodRawShape, Tag extends keyof IPlanResults>(
  summary: string,
  fields: Fields,
  ...results: Tag[]
): IPlanDeclaration<Fields, Tag> {
  return { summary, fields, results };
}

const change = { id: IdSchema, ...operatorFields };
const expected = PlanRevisionSchema;
/**
 * The `sha256` of `coordination.json` as a person saw it. If given, the change is refused when the file has changed
 * since.
 */
const expectedRecord = Sha256Schema.optional();
const milestoneId = IdSchema.nullable();
const checkouts = z.array(CheckoutClaimSchema).max(LIMITS.checkouts);
const skill = SkillNameSchema.optional();

/** Every command of `plan`. Each also has `target: { directory }`, and those with an `id` change something. */
export const PLAN_COMMANDS = {
  status: declare('Say where the plan stands, and what blocks it', {}, 'status'),
  milestones: declare('List the milestones, in order', pageFields, 'milestones'),
  review: declare('Read the files beside their texts as last approved', {}, 'review'),
  'check-execution': declare(
    'Say whether work may go on under an authorization',
    { authorizationId: IdSchema, milestoneId, mode: ModeSchema.optional(), expected },
    'execution-check',
  ),
  register: declare(
    'Start its record. Any other change does that too',
    { ...change, expected: expected.optional() },
    'registered',
  ),
  approve: declare(
    'Approve the `plan`, or the finalized `sequence` of milestones',
    { ...change, expected: expected.optional(), subject: z.enum(['plan', 'sequence']) },
    'status',
  ),
  finalize: declare(
    'Fix the files as the contract, which ends a revision',
    { ...change, expected: expected.optional() },
    'finalized',
    'status',
  ),
  authorize: declare(
    'Allow work on these milestones, in place of any earlier authorization',
    { ...change, expected, mode: ModeSchema, milestoneIds: z.array(IdSchema).max(LIMITS.milestones) },
    'status',
  ),
  revoke: declare(
    'End the authorization, and interrupt its work',
    { ...change, expected: expected.optional(), authorizationId: IdSchema.optional() },
    'status',
  ),
  complete: declare(
    'Record the evidence that a milestone, or a plan without any, is done',
    {
      ...change,
      expected,
      milestoneId,
      authorizationId: IdSchema.optional(),
      checks: z.array(PlanCheckSchema).min(1).max(LIMITS.checks),
      checkouts,
    },
    'status',
  ),
  'revision-begin': declare(
    'Stop all work, keep a checkpoint, and let the plan be rewritten',
    { ...change, expected: expected.optional(), checkouts: checkouts.optional(), skill },
    'status',
  ),
  'revision-invoke': declare(
    'Within a revision, stop its planning thread and admit a new one',
    { ...change, revisionId: IdSchema.optional(), skill },
    'status',
  ),
  'record-accept': declare(
    'Make the approvals and completions that only `coordination.json` has count here',
    { ...change, expected: expected.optional(), expectedRecord },
    'status',
  ),
  'record-reject': declare(
    'Write `coordination.json` again from the ledger, which discards whatever else it has',
    { ...change, expectedRecord },
    'status',
  ),
  'write-recover': declare(
    'Finish a pending write, or give it up and leave the files as they are',
    { ...change, actionId: IdSchema, resolution: z.enum(['replay', 'abandon']) },
    'status',
  ),
};

type ICommands = typeof PLAN_COMMANDS;

export type IPlanKind = keyof ICommands;
export type IPlanFields<Kind extends IPlanKind> = keyof ICommands[Kind]['fields'] extends never
  ? unknown
  : z.infer<z.ZodObject<ICommands[Kind]['fields']>>;
export type IPlanCommand<Kind extends IPlanKind = IPlanKind> = {
  [Each in Kind]: { kind: Each; target: { directory: string } } & IPlanFields<Each>;
}[Kind];
export type IPlanChangeKind = Extract<IPlanCommand, { id: string }>['kind'];
export type IPlanReadKind = Exclude<IPlanKind, IPlanChangeKind>;
export type IPlanResult<Kind extends IPlanKind = IPlanKind> = {
  [Tag in keyof IPlanResults]: { kind: Tag } & IPlanResults[Tag];
}[ICommands[Kind]['results'][number]];

const target = z.strictObject({ directory: AbsolutePathSchema });
const variants = Object.entries(PLAN_COMMANDS).map(([kind, { fields }]) =>
  z.strictObject({ kind: z.literal(kind), target, ...fields }),
);

export const PlanCommandSchema = z.discriminatedUnion(
  'kind',
  variants as unknown as [z.ZodObject, ...z.ZodObject[]],
) as z.ZodType as z.ZodType<IPlanCommand>;
