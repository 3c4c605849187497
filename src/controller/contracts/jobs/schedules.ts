// Schedules: work that is started at set times.

import { z } from 'zod';
import { httpCommand } from '../declaration.ts';
import { AbsolutePathSchema, IdSchema, ThreadNameSchema, TimestampSchema } from '../primitives.ts';
import { TimeZoneSchema } from '../threads/spending.ts';
import { JobStateSchema } from './jobs.ts';
import { BatchWorkSchema, ComparisonWorkSchema, SingleWorkSchema } from './options.ts';

export const ScheduleSchema = z.object({
  id: z.string(),
  name: z.string(),
  /** The first line of its prompt, or its backlog's file. */
  title: z.string(),
  workspaceRoot: z.string(),
  /** Null for a schedule that runs once. */
  cron: z.string().nullable(),
  timeZone: z.string(),
  /** When it is next due. One in the past waits for the last run to end. Null once there is no further time. */
  nextAt: TimestampSchema.nullable(),
  isPaused: z.boolean(),
  runCount: z.int(),
  /** The latest run. It has a job or a batch, or else the problem that kept it from starting. */
  last: z
    .object({
      at: TimestampSchema,
      jobId: z.string().nullable(),
      batchId: z.string().nullable(),
      state: JobStateSchema,
      problem: z.string().nullable(),
    })
    .nullable(),
  /** Whether a service starts the controller when work is due. Without one, nothing runs while it is stopped. */
  hasService: z.boolean(),
  createdAt: TimestampSchema,
});
export type ISchedule = z.infer<typeof ScheduleSchema>;

const schedule = z.string().trim().toLowerCase().min(1).max(36).describe("A schedule's name or ID");

export const SCHEDULE_COMMANDS = {
  schedules: httpCommand('List the schedules', {}, z.object({ data: z.array(ScheduleSchema) })),
  'schedule-add': httpCommand(
    'Start work by a cron expression, or once at a time',
    {
      id: IdSchema.describe('A UUID of your own. A repeat returns the same schedule'),
      workspaceRoot: AbsolutePathSchema,
      name: ThreadNameSchema.optional(),
      cron: z.string().trim().min(1).max(256).optional().describe('Five fields, or a name such as @daily'),
      at: z
        .string()
        .trim()
        .min(1)
        .max(64)
        .optional()
        .describe('A time such as 23:00 or 2030-01-31T23:00, or a delay such as 2h'),
      timeZone: TimeZoneSchema.optional().describe("The controller's own unless set"),
      work: z.discriminatedUnion('kind', [SingleWorkSchema, ComparisonWorkSchema, BatchWorkSchema]),
    },
    ScheduleSchema,
  ),
  'schedule-pause': httpCommand(
    'Pause a schedule, or let it go on from its next time',
    { schedule, isPaused: z.boolean().optional().describe('True unless set') },
    ScheduleSchema,
  ),
  'schedule-remove': httpCommand('Remove a schedule. A run that has begun goes on', { schedule }, ScheduleSchema),
  'schedule-run': httpCommand(
    "Start a schedule's work now, besides its set times",
    { id: IdSchema.describe('A UUID of your own. A repeat starts nothing'), schedule },
    ScheduleSchema,
  ),
};
