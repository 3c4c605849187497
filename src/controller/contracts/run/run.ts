// The request and the result of `POST /api/run`. Only the gateway loads this file.

import { z } from 'zod';
import { ProfileNameSchema } from '../config/config.ts';
import { LIMITS } from '../limits.ts';
import { ErrorBodySchema, IdSchema, TextSchema, ThreadNameSchema } from '../primitives.ts';
import { ActionCommandSchema } from '../threads/actions.ts';
import { DenialSchema } from '../threads/denials.ts';
import { FileReferenceSchema, skillFields } from '../threads/inputs.ts';
import { TokenUsageSchema } from '../threads/receipts.ts';
import { JsonSchemaSchema } from '../threads/settings.ts';
import { CostSchema } from '../threads/spending.ts';

export const RUN_LIMITS = {
  defaultTimeoutMs: 10 * 60_000,
  timeoutMs: 24 * 3600_000,
  /** The time that opening the thread and recording the input always get, however short the timeout is. */
  startMs: 30_000,
} as const;

export const ThreadReferenceSchema = z
  .string()
  .trim()
  .toLowerCase()
  .refine(
    (text: string): boolean => IdSchema.safeParse(text).success || ThreadNameSchema.safeParse(text).success,
    "Expected a thread's ID, or a name of 1 to 32 ASCII letters, digits or hyphens that starts with a letter or digit",
  )
  .describe("A thread's name or ID");

type IThreadCreateSchema = Extract<(typeof ActionCommandSchema.options)[number], z.ZodType<{ kind: 'thread-create' }>>;

const ThreadCreateSchema = ActionCommandSchema.options.find(
  ({ shape }) => shape.kind.value === 'thread-create',
) as IThreadCreateSchema;
const { provider, workspaceRoot, rules, settings } = ThreadCreateSchema.shape;

/** A run takes every field of `thread-create`, except those that it sets itself, and `tools`, which need a program to run them. */
export const RunRequestSchema = ThreadCreateSchema.omit({
  kind: true,
  name: true,
  ifExists: true,
  isEvictable: true,
  isMetered: true,
  tools: true,
})
  .extend({
    // A prompt that was read from a file may start with that file's byte order mark.
    prompt: TextSchema.overwrite((text: string): string => text.replace(/^\ufeff/, ''))
      .optional()
      .describe("What to ask. With `skill`, it is optional, and gives the skill's arguments"),
    skill: skillFields.skillId.optional(),
    thread: ThreadReferenceSchema.optional().describe(
      'The thread to continue or to create, by its name or ID. Without one, a new thread closes after the turn',
    ),
    id: IdSchema.optional().describe("The input's action ID. A repeat sends nothing, and waits for the same turn"),
    profile: ProfileNameSchema.optional().describe('A profile of the configuration'),
    provider: provider.optional().describe('The first that is installed and signed in unless set'),
    workspaceRoot: workspaceRoot.optional().describe("The controller's first allowed root unless set"),
    settings: settings.describe(
      '`model`, `effort` and `outputSchema` go with the input, and the others with the thread',
    ),
    rules: rules.describe('Approval rules for this turn alone'),
    files: z
      .array(z.union([FileReferenceSchema.shape.path, FileReferenceSchema]))
      .max(LIMITS.files, `An input takes at most ${LIMITS.files} files`)
      .optional()
      .describe("Attachments. A path is absolute, or relative to the thread's workspace"),
    outputSchema: JsonSchemaSchema.optional().describe('The JSON Schema that `structuredOutput` must fit'),
    timeoutMs: z
      .int()
      .min(0)
      .max(RUN_LIMITS.timeoutMs)
      .optional()
      .describe(`Answer with the status \`timeout\` after this long, ${RUN_LIMITS.defaultTimeoutMs} unless set`),
    stream: z.boolean().optional().describe('Answer with server-sent events. The Accept header decides unless set'),
  })
  .refine(({ prompt, skill }) => (prompt ?? skill) !== undefined, {
    path: ['prompt'],
    message: 'There is nothing to send. Give a prompt or a skill',
  })
  .refine((run) => !(run.outputSchema && run.settings?.outputSchema), {
    path: ['outputSchema'],
    message: 'Give it here or in settings, not both',
  });
export type IRunRequest = z.infer<typeof RunRequestSchema>;

/** How a wait on a turn ended. It is the SDK's `ITurnOutcome`. */
export const TurnOutcomeSchema = z.object({
  status: z
    .enum(['completed', 'failed', 'interrupted', 'canceled', 'uncertain', 'needs-approval', 'paused', 'timeout'])
    .describe('After `needs-approval`, `paused` and `timeout`, the turn is still alive'),
  text: z.string().nullable(),
  structuredOutput: z.unknown(),
  usage: TokenUsageSchema.nullable(),
  cost: CostSchema.nullable(),
  denials: z.array(DenialSchema),
  actionId: z.string(),
  threadId: z.string(),
  turnId: z.string().nullable(),
  approvalId: z.string().nullable(),
  failure: ErrorBodySchema.nullable(),
  isPruned: z.literal(true).optional(),
});
export type IRunResult = z.infer<typeof TurnOutcomeSchema>;
