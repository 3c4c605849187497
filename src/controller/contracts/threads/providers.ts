import { z } from 'zod';
import { TimestampSchema } from '../primitives.ts';

export const ProviderStatusSchema = z.object({
  provider: z.string(),
  state: z.enum(['idle', 'ready', 'unavailable']),
  /** The CLI's version, for people to read. Nothing is allowed or refused by it. */
  version: z.string().nullable(),
});
export type IProviderStatus = z.infer<typeof ProviderStatusSchema>;

export const OperationSupportSchema = z.object({
  state: z.enum(['supported', 'unsupported', 'unavailable', 'unknown']),
  reason: z.object({ code: z.string(), message: z.string() }).nullable(),
});
export type IOperationSupport = z.infer<typeof OperationSupportSchema>;

export const SettingSupportSchema = z.object({
  /** `live`: an input may carry it. `idle-restart`: only creating or resuming a thread sets it. `create-only`: only creating does. */
  changeMode: z.enum(['live', 'idle-restart', 'create-only']),
  /** Null when the value is free, or comes from `models` or `configuration`. */
  choices: z.array(z.string()).nullable(),
});
export type ISettingSupport = z.infer<typeof SettingSupportSchema>;

export const InputSupportSchema = z.object({
  kinds: z.array(z.string()),
  supportedMediaTypes: z.array(z.string()),
  maxTextCharacters: z.int(),
  /** The text and the text files of one input together, where the transport limits that. */
  maxTotalCharacters: z.int().nullable(),
  maxRequestBytes: z.int(),
  maxFiles: z.int(),
  maxFileBytes: z.int(),
  maxTextFileBytes: z.int(),
});
export type IInputSupport = z.infer<typeof InputSupportSchema>;

export const ProviderCapabilitiesSchema = z.object({
  provider: z.string(),
  scope: z.enum(['provider', 'session']),
  threadId: z.string().nullable(),
  observedAt: TimestampSchema,
  /** Whether each operation is supported, by the kind of the action or the read. */
  operations: z.record(z.string(), OperationSupportSchema),
  inputSchema: InputSupportSchema,
  /** How each setting is supported, by its name. One that is absent is not supported. */
  configurationSchema: z.record(z.string(), SettingSupportSchema),
});
export type IProviderCapabilities = z.infer<typeof ProviderCapabilitiesSchema>;
