// The requests that start, follow and end jobs.

import { z } from 'zod';
import { httpCommand } from '../declaration.ts';
import { LIMITS } from '../limits.ts';
import { AbsolutePathSchema, IdSchema, pageFields, pageOf, TimestampSchema } from '../primitives.ts';
import { RulesSchema } from '../threads/settings.ts';
import { CommitMessageSchema, ExpectedDigestSchema, ShellCommandSchema } from '../worktrees/worktrees.ts';
import {
  BacklogEntrySchema,
  BatchSchema,
  ComparisonSchema,
  JobReportSchema,
  JobSchema,
  JobStateSchema,
  PickSchema,
} from './jobs.ts';
import { BatchWorkSchema, JobLimitsSchema, WorkSchema } from './options.ts';

const id = IdSchema.describe('A UUID of your own. A repeat does nothing again, and returns the same');
const workspaceRoot = AbsolutePathSchema.describe('The workspace');
const reference = z.string().trim().toLowerCase().min(1).max(65);
const job = reference.describe("A job's name, its ID or the start of that, or its thread's name");
const batch = reference.describe("A batch's name, its ID or the start of that");
const timeoutMs = z.int().min(0).max(LIMITS.waitMs).optional().describe('Return after this long, 30000 unless set');

/** What some work became: one job, or a batch of them. */
export const StartedWorkSchema = z.object({
  job: JobSchema.nullable(),
  batch: BatchSchema.nullable(),
  /** Says what was left out of the configuration for lack of trust. */
  warning: z.string().nullable(),
});
export type IStartedWork = z.infer<typeof StartedWorkSchema>;

export const JobOutputSchema = z.object({
  /** The check that is running. Null when none is. */
  command: z.string().nullable(),
  text: z.string(),
  /** Pass it as `after` to get only what is new. */
  end: z.int(),
});
export type IJobOutput = z.infer<typeof JobOutputSchema>;

export const JOB_COMMANDS = {
  'job-start': httpCommand(
    'Start a job, a batch, a comparison or a plan',
    { id, workspaceRoot, work: WorkSchema },
    StartedWorkSchema,
  ),
  'batch-preview': httpCommand(
    'Read a backlog, and say what running it would do',
    { workspaceRoot, work: BatchWorkSchema },
    z.object({ name: z.string(), entries: z.array(BacklogEntrySchema) }),
  ),
  jobs: httpCommand(
    'List jobs, newest first',
    {
      batch: batch.optional(),
      states: z.array(JobStateSchema).min(1).optional().describe('Only those in these states'),
      ...pageFields,
    },
    pageOf(JobSchema),
  ),
  job: httpCommand('Read a job, with its prompt', { job }, JobSchema.extend({ prompt: z.string().nullable() })),
  'job-wait': httpCommand('Wait until a job has ended or needs a person', { job, timeoutMs }, JobSchema),
  'job-output': httpCommand(
    "Read what a running job's checks have printed",
    { job, after: z.int().min(0).optional().describe('The `end` of an earlier read') },
    JobOutputSchema,
  ),
  'job-cancel': httpCommand('Stop a job. What its agent has done stays', { job }, JobSchema),
  'job-retry': httpCommand(
    'Run a job again that did not pass, from where it stopped, with its retries and limits afresh',
    {
      id,
      job,
      limits: JobLimitsSchema.optional().describe('Those to replace'),
      rules: RulesSchema.optional().describe('Those to add'),
    },
    JobSchema,
  ),
  batches: httpCommand('List batches and comparisons, newest first', pageFields, pageOf(BatchSchema)),
  'batch-status': httpCommand('Read a batch', { batch }, BatchSchema),
  'batch-wait': httpCommand('Wait until every job of a batch has ended', { batch, timeoutMs }, BatchSchema),
  'batch-cancel': httpCommand(
    "Stop a batch's jobs",
    { batch: batch.optional().describe('Every job, of any batch or none, unless set') },
    z.object({ count: z.int() }),
  ),
  compare: httpCommand(
    'Set the checks, changes, time and cost of a comparison side by side',
    { batch: batch.optional().describe('The latest comparison unless set') },
    ComparisonSchema,
  ),
  pick: httpCommand(
    "Merge one job's work of a comparison, and clear the others' worktrees, keeping their work on branches",
    {
      id,
      job,
      message: CommitMessageSchema.optional(),
      squash: z.boolean().optional(),
      check: ShellCommandSchema.optional(),
      expectedDigest: ExpectedDigestSchema.optional().describe("The digest of the merge's preview"),
    },
    PickSchema,
  ),
  report: httpCommand(
    'Say what passed, failed, waits and cost',
    { since: TimestampSchema.optional().describe('A day ago unless set') },
    JobReportSchema,
  ),
};
