// What a job is asked to do, and within which limits.

import { z } from 'zod';
import { ProfileNameSchema } from '../config/config.ts';
import { JOB_LIMITS, LIMITS } from '../limits.ts';
import {
  AbsolutePathSchema,
  AccountNameSchema,
  ProviderIdSchema,
  TextSchema,
  ThreadNameSchema,
  WellFormedSchema,
} from '../primitives.ts';
import { skillFields } from '../threads/inputs.ts';
import { JsonSchemaSchema, RulesSchema, SessionSettingsSchema } from '../threads/settings.ts';
import { setupFields } from '../threads/setup.ts';
import { ShellCommandSchema, WorktreeOptionSchema } from '../worktrees/worktrees.ts';

export const JobLimitsSchema = z.strictObject({
  maxCost: z.number().positive().optional().describe('US dollars'),
  maxTokens: z.int().positive().optional().describe('Input and output tokens together, cached ones too'),
  timeLimitMs: z.int().positive().max(JOB_LIMITS.timeLimitMs).optional(),
});
export type IJobLimits = z.infer<typeof JobLimitsSchema>;

/** Names an agent: `PROVIDER`, `PROVIDER/MODEL`, either with `@ACCOUNT` after it, or an account alone. */
export const AgentNameSchema = WellFormedSchema.trim().min(1).max(400);

/** The options that a single job, a batch, a comparison and a schedule all take. */
export const JobOptionsSchema = z.strictObject({
  provider: ProviderIdSchema.optional().describe('As for run: the configured one, or the first that is signed in'),
  account: AccountNameSchema.optional(),
  profile: ProfileNameSchema.optional(),
  settings: SessionSettingsSchema.omit({ outputSchema: true }).optional(),
  rules: RulesSchema.optional(),
  worktree: WorktreeOptionSchema.optional(),
  checkpoints: z.boolean().optional(),
  env: setupFields.env,
  mcpServers: setupFields.mcpServers,
  metadata: setupFields.metadata,
  checks: z
    .array(ShellCommandSchema)
    .max(JOB_LIMITS.checks)
    .optional()
    .describe('Shell commands that must succeed afterwards'),
  retries: z
    .int()
    .min(0)
    .max(JOB_LIMITS.retries)
    .optional()
    .describe(`How often a failed check goes back to the agent, ${JOB_LIMITS.defaultRetries} unless set`),
  limits: JobLimitsSchema.optional().describe('For each job'),
  waitForQuota: z.boolean().optional().describe('Go on when a used-up quota resets'),
  fallback: z
    .array(AgentNameSchema)
    .max(JOB_LIMITS.agents)
    .optional()
    .describe('The agents that may take over when a quota is used up'),
});
export type IJobOptions = z.infer<typeof JobOptionsSchema>;

const promptFields = {
  prompt: TextSchema.optional().describe("What to ask. With `skill`, the skill's arguments"),
  skill: skillFields.skillId.optional(),
  files: z
    .array(AbsolutePathSchema)
    .max(LIMITS.files)
    .optional()
    .describe('Attachments, which are read when the job starts'),
  outputSchema: JsonSchemaSchema.optional(),
};

const hasContent = ({ prompt, skill }: { prompt?: string | undefined; skill?: string | undefined }): boolean =>
  (prompt ?? skill) !== undefined;
const NO_CONTENT = { path: ['prompt'], message: 'There is nothing to send. Give a prompt or a skill' };

const name = ThreadNameSchema.optional();

/** One job. */
export const SingleWorkSchema = JobOptionsSchema.extend({
  kind: z.literal('job'),
  ...promptFields,
  thread: z
    .string()
    .trim()
    .toLowerCase()
    .max(36)
    .optional()
    .describe('The thread to continue or to create, by name or ID'),
}).refine(hasContent, NO_CONTENT);

/** The same job for several agents, each in a worktree, of which a person picks one. */
export const ComparisonWorkSchema = JobOptionsSchema.extend({
  kind: z.literal('comparison'),
  ...promptFields,
  name,
  agents: z.array(AgentNameSchema).min(2).max(JOB_LIMITS.agents),
  budget: JobLimitsSchema.optional().describe('For all the jobs together'),
}).refine(hasContent, NO_CONTENT);

export const BacklogFormatSchema = z.enum(['markdown', 'yaml', 'jsonl']);
export type IBacklogFormat = z.infer<typeof BacklogFormatSchema>;

/** A job for each entry of a backlog, each in a worktree. */
export const BatchWorkSchema = JobOptionsSchema.extend({
  kind: z.literal('batch'),
  backlog: WellFormedSchema.max(JOB_LIMITS.backlogCharacters).describe(
    'The text of a Markdown list, of YAML or of JSON lines',
  ),
  format: BacklogFormatSchema.optional().describe("Told by the source's extension, or else by the text, unless set"),
  source: AbsolutePathSchema.optional().describe(
    'The file that the text is from. The same one again continues its batch',
  ),
  name: name.describe('The same name again continues that batch'),
  concurrency: z.int().min(1).max(JOB_LIMITS.running).optional().describe('How many jobs run at once, 1 unless set'),
  budget: JobLimitsSchema.optional().describe('For all the jobs together'),
});

/** The milestones of an approved plan, one after another. */
export const PlanWorkSchema = JobOptionsSchema.pick({
  provider: true,
  settings: true,
  rules: true,
  worktree: true,
  checks: true,
  retries: true,
  limits: true,
  waitForQuota: true,
}).extend({
  kind: z.literal('plan'),
  directory: AbsolutePathSchema,
  milestones: z.array(z.string().max(256)).max(1024).optional(),
  skill: skillFields.skillId.optional(),
  outputSchema: JsonSchemaSchema.optional(),
});

export const WorkSchema = z.discriminatedUnion('kind', [
  SingleWorkSchema,
  ComparisonWorkSchema,
  BatchWorkSchema,
  PlanWorkSchema,
]);
export type IWork<Kind extends string = string> = Extract<z.infer<typeof WorkSchema>, { kind: Kind }>;
