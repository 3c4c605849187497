import { z } from 'zod';
import { TimestampSchema } from '../primitives.ts';

const known = z.string().nullable();

/** How the CLI is set up to sign in. It is no promise that the credentials still work. */
export const AccountSchema = z.object({
  provider: z.string(),
  state: z.enum(['authenticated', 'unauthenticated', 'unavailable']),
  accountType: known,
  email: known,
  organization: known,
  subscription: known,
  isAuthenticationRequired: z.boolean().nullable(),
  /** Why the account could not be read, such as a missing CLI or a mistake in its configuration. */
  problem: z.string().optional(),
  observedAt: TimestampSchema,
  source: z.literal('native'),
});
export type IAccount = z.infer<typeof AccountSchema>;

export const LoginSchema = z.object({
  state: z.enum(['pending', 'completed', 'failed', 'canceled', 'unavailable']),
  /** The link that the person opens to sign in. It is held in memory while the sign-in is pending, and never stored. */
  authorizationUrl: known,
  canCancel: z.boolean(),
  observedAt: TimestampSchema.nullable(),
});
export type ILogin = z.infer<typeof LoginSchema>;

export const UsageWindowSchema = z.object({
  bucketId: z.string(),
  id: z.string(),
  label: known,
  period: z.enum(['five-hour', 'seven-day', 'other']),
  nativeKind: known,
  group: known,
  scope: z.object({ model: z.object({ id: known, displayName: known }).nullable(), surface: known }).nullable(),
  /** How much of the quota is used, as the provider reports it. It can pass 100. */
  usedPercent: z.number(),
  remainingPercent: z.number(),
  windowMinutes: z.number().nullable(),
  resetsAt: TimestampSchema.nullable(),
});
export type IUsageWindow = z.infer<typeof UsageWindowSchema>;

export const UsageSchema = z.object({
  provider: z.string(),
  /** `stale`: an earlier reading, kept because a fresh one failed, or one whose window has since reset. */
  state: z.enum(['available', 'exhausted', 'stale', 'unavailable']),
  observedAt: TimestampSchema.nullable(),
  ordinaryUsageAllowed: z.boolean().nullable(),
  windows: z.array(UsageWindowSchema),
  /**
   * The account's credit balances. Null means unknown, not zero. They have no stated currency, so do not add them up.
   */
  credits: z
    .array(z.object({ bucketId: z.string(), hasCredits: z.boolean(), isUnlimited: z.boolean(), balance: known }))
    .nullable(),
  resetCredits: z.object({ availableCount: z.int().min(0) }).nullable(),
});
export type IUsage = z.infer<typeof UsageSchema>;
