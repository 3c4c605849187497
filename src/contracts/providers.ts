import { z } from 'zod';
import { TimestampSchema } from './primitives.ts';

export const ProviderStatusSchema = z.object({
  provider: z.string(),
  state: z.enum(['idle', 'ready', 'unavailable']),
  /** For people to read. Nothing is allowed or refused by it. */
  version: z.string().nullable(),
});
export type IProviderStatus = z.infer<typeof ProviderStatusSchema>;

export const OperationSupportSchema = z.object({
  state: z.enum(['supported', 'unsupported', 'unavailable', 'unknown']),
  reason: z.object({ code: z.string(), message: z.string() }).nullable(),
});
export type IOperationSupport = z.infer<typeof OperationSupportSchema>;

export const ProviderCapabilitiesSchema = z.object({
  provider: z.string(),
  scope: z.enum(['provider', 'session']),
  threadId: z.string().nullable(),
  observedAt: TimestampSchema,
  /** Keyed by command kind. */
  operations: z.record(z.string(), OperationSupportSchema),
  inputSchema: z.object({ kinds: z.array(z.string()), maxTextCharacters: z.int(), maxRequestBytes: z.int() }),
});
export type IProviderCapabilities = z.infer<typeof ProviderCapabilitiesSchema>;
