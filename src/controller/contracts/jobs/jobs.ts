// A job and a batch, as they are read.

import { z } from 'zod';
import { ErrorBodySchema, TimestampSchema } from '../primitives.ts';
import { DenialSchema } from '../threads/denials.ts';
import { SpendingSchema } from '../threads/spending.ts';
import { JobLimitsSchema } from './options.ts';

/**
 * `blocked` waits for other jobs, `queued` for a place, and `waiting` for a person or a quota. `stopped` is by a limit, and
 * `skipped` is for a job that needs one which did not pass. The last six are endings.
 */
export const JobStateSchema = z.enum([
  'blocked',
  'queued',
  'running',
  'checking',
  'waiting',
  'passed',
  'failed',
  'stopped',
  'canceled',
  'skipped',
  'uncertain',
]);
export type IJobState = z.infer<typeof JobStateSchema>;

export const JobAgentSchema = z.object({
  provider: z.string(),
  /** Null for the default account, and for the provider's default model. */
  account: z.string().nullable(),
  model: z.string().nullable(),
});
export type IJobAgent = z.infer<typeof JobAgentSchema>;

/** One input of a job. It is recorded before it is sent. */
export const JobTurnSchema = z.object({
  actionId: z.string(),
  /** Null until its thread has been made. */
  threadId: z.string().nullable(),
  agent: JobAgentSchema,
  /** What it asks for: the job's work, mending a failed check, or resolving conflicts between the jobs that it needs. */
  purpose: z.enum(['work', 'mend', 'conflicts']),
  /** Whether it has the agent go on with what the turn before was asked, and did not finish. */
  isContinuation: z.boolean(),
  /** Null while it is under way. */
  status: z.enum(['completed', 'failed', 'interrupted', 'uncertain', 'unsent']).nullable(),
  failure: ErrorBodySchema.nullable(),
  /** Whether the checks passed after it. Null if they did not run. */
  isCheckPassed: z.boolean().nullable(),
});
export type IJobTurn = z.infer<typeof JobTurnSchema>;

export const FailedCheckSchema = z.object({
  command: z.string(),
  /** Null when a signal or the timeout ended it. */
  exitCode: z.int().nullable(),
  /** The end of its standard output and standard error. */
  output: z.string(),
});
export type IJobCheck = z.infer<typeof FailedCheckSchema>;

export const JobSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** The first line of its prompt. */
  title: z.string(),
  workspaceRoot: z.string(),
  batchId: z.string().nullable(),
  scheduleId: z.string().nullable(),
  /** The names of the jobs whose results it starts from. */
  needs: z.array(z.string()),
  state: JobStateSchema,
  /** Why it ended as it did, or what it waits for, in a sentence. */
  reason: z.string().nullable(),
  /** The error that ended it, if one did. */
  failure: ErrorBodySchema.nullable(),
  /** While it waits for a quota: when it goes on. A job that waits with none waits for a person. */
  resumesAt: TimestampSchema.nullable(),
  agent: JobAgentSchema,
  /** The thread that has its work now. */
  threadId: z.string().nullable(),
  threadName: z.string().nullable(),
  checks: z.array(z.string()),
  retries: z.int(),
  limits: JobLimitsSchema,
  turns: z.array(JobTurnSchema),
  /** The check that failed last, unless the checks have passed since. */
  failedCheck: FailedCheckSchema.nullable(),
  /** The tests, scripts and settings behind its checks that the agent changed. Null where changes were not recorded. */
  checkChanges: z.array(z.object({ path: z.string(), status: z.string() })).nullable(),
  /** The first 16 calls that were denied. */
  denials: z.array(DenialSchema),
  /** The start of the agent's latest answer. */
  answer: z.string().nullable(),
  /** Over all its runs. A retry gets its limits afresh. */
  spending: SpendingSchema,
  /** The time that it has run, without waits for a place or a quota. */
  elapsedMs: z.number(),
  /** What a person would do next, as a command line. */
  nextCommand: z.string().nullable(),
  /** For a job that a pick has cleared: the branch that has its work, and the folder that has its ignored files. */
  kept: z.object({ branch: z.string().nullable(), folder: z.string().nullable() }).optional(),
  /** For a job that carries out a plan: how far it has got. */
  plan: z
    .object({
      directory: z.string(),
      /** The milestones that it has completed. Null stands for the whole of a plan that has none. */
      completedIds: z.array(z.string().nullable()),
      /** Why the plan stopped the work, if it did. */
      blocker: z.string().nullable(),
    })
    .optional(),
  createdAt: TimestampSchema,
  updatedAt: TimestampSchema,
  endedAt: TimestampSchema.nullable(),
});
export type IJob = z.infer<typeof JobSchema>;

export const JobCountsSchema = z.partialRecord(JobStateSchema, z.int());
export type IJobCounts = z.infer<typeof JobCountsSchema>;

export const BatchSchema = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.enum(['batch', 'comparison']),
  workspaceRoot: z.string(),
  source: z.string().nullable(),
  scheduleId: z.string().nullable(),
  concurrency: z.int(),
  budget: JobLimitsSchema,
  /** How many of its jobs are in each state. */
  counts: JobCountsSchema,
  spending: SpendingSchema,
  /** In a comparison: the job whose work was merged. */
  pickedJobId: z.string().nullable(),
  /** When it was last run. Its budget counts from then. */
  startedAt: TimestampSchema,
  endedAt: TimestampSchema.nullable(),
});
export type IBatch = z.infer<typeof BatchSchema>;

/** What a backlog says of one entry, and what running it would do. */
export const BacklogEntrySchema = z.object({
  name: z.string(),
  line: z.int(),
  prompt: z.string(),
  needs: z.array(z.string()),
  checks: z.array(z.string()),
  agent: JobAgentSchema,
  limits: JobLimitsSchema,
  action: z.enum(['run', 'run-again', 'passed', 'under-way']),
});
export type IBacklogEntry = z.infer<typeof BacklogEntrySchema>;

export const ComparisonSchema = z.object({
  batch: BatchSchema,
  rows: z.array(
    z.object({
      job: JobSchema,
      /** What a merge would change. Null where there is no worktree. */
      changes: z
        .object({ fileCount: z.int(), added: z.int(), removed: z.int(), paths: z.array(z.string()) })
        .nullable(),
    }),
  ),
});
export type IComparison = z.infer<typeof ComparisonSchema>;

export const PickSchema = z.object({
  picked: JobSchema,
  /** The other jobs' worktrees. `branch` has the work of one that was cleared, and `folder` its ignored files. */
  others: z.array(
    z.object({
      name: z.string(),
      branch: z.string().nullable(),
      folder: z.string().nullable(),
      keptBecause: z.string().nullable(),
    }),
  ),
});
export type IPick = z.infer<typeof PickSchema>;

export const JobReportSchema = z.object({
  since: TimestampSchema,
  /** The jobs that ended since then, and all that have not ended. */
  counts: JobCountsSchema,
  spending: SpendingSchema,
  /** Up to 500 of those: first what needs a person, then what failed, what is under way, what passed, and the first that wait. */
  jobs: z.array(JobSchema),
  /** The notices that did not reach a receiver, or may not have. */
  undelivered: z.array(z.object({ text: z.string(), problem: z.string() })),
});
export type IJobReport = z.infer<typeof JobReportSchema>;
