// What turns have spent, and the request that sums it.

import { z } from 'zod';
import { httpCommand } from '../declaration.ts';
import { IdSchema, TimestampSchema } from '../primitives.ts';

/** What a turn would cost at the API's prices. A subscription is not charged it. */
export const CostSchema = z.object({
  usd: z.number(),
  /** False when the agent's CLI gave the figure, and true when it was computed from a table of prices. */
  isEstimate: z.boolean(),
});
export type ICost = z.infer<typeof CostSchema>;

/** The sum of what some turns spent. */
export const SpendingSchema = z.object({
  /** All input, whether or not a cache had it. */
  inputTokens: z.number(),
  outputTokens: z.number(),
  /** The cost of the tokens that have a price. */
  usd: z.number(),
  isEstimate: z.boolean(),
  /** The tokens of models that have no known price, and so are not in `usd`. */
  unpricedTokens: z.number(),
  /** Whether more may have been spent: a turn is running, was cut off, or its agent gave no count. */
  isIncomplete: z.boolean(),
});
export type ISpending = z.infer<typeof SpendingSchema>;

export const TimeZoneSchema = z
  .string()
  .trim()
  .max(64)
  .refine((timeZone: string): boolean => {
    try {
      return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
    } catch {
      return false;
    }
  }, 'Expected the name of a time zone, such as Europe/Paris');

export const CostGroupSchema = z.enum(['day', 'project', 'thread', 'model', 'provider', 'account']);
export type ICostGroup = z.infer<typeof CostGroupSchema>;

export const CostReportSchema = z.object({
  by: CostGroupSchema,
  /** Days in order, and anything else by cost, highest first. `key` is a date, a path or a name. */
  rows: z.array(SpendingSchema.extend({ key: z.string() })),
  total: SpendingSchema,
  /** The models that have no known price. The configuration's `prices` can give one. */
  unpricedModels: z.array(z.string()),
});
export type ICostReport = z.infer<typeof CostReportSchema>;

export const COST_COMMANDS = {
  cost: httpCommand(
    'Sum the tokens and the cost of turns',
    {
      by: CostGroupSchema.optional().describe('What each row is, day unless set'),
      since: TimestampSchema.optional().describe('Only turns that began at this time or later'),
      threadId: IdSchema.optional().describe('Only this thread'),
      timeZone: TimeZoneSchema.optional().describe("Where days begin. The controller's own unless set"),
    },
    CostReportSchema,
  ),
};
