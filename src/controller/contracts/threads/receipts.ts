import { z } from 'zod';
import { ErrorBodySchema, SequenceSchema, TimestampSchema } from '../primitives.ts';
import type { IActionCommandKind } from './actions.ts';
import { DenialSchema } from './denials.ts';
import { PreparedInputSchema } from './inputs.ts';
import { CostSchema } from './spending.ts';

export const DeliverySchema = z.enum(['queued', 'submitted', 'acknowledged', 'uncertain', 'failed', 'canceled']);
export type IDelivery = z.infer<typeof DeliverySchema>;

export const TurnStateSchema = z.enum(['completed', 'failed', 'interrupted']);
export type ITurnState = z.infer<typeof TurnStateSchema>;

/** How a turn or a sign-in ended. `unknown` means that the agent took the turn, and we did not see it end. */
export const CompletionSchema = z.enum([...TurnStateSchema.options, 'unknown']);
export type ICompletion = z.infer<typeof CompletionSchema>;

export const TokenUsageSchema = z.object({
  /** All input of the model requests of the turn and its subagents, whether or not a cache had it. */
  inputTokens: z.number(),
  outputTokens: z.number(),
  /** The part of the input that was read from the cache. */
  cachedInputTokens: z.number(),
  /** The part of the input that was written to the cache. Absent when the agent does not say. */
  cacheWriteInputTokens: z.number().optional(),
  /** The part of the output that was reasoning. Absent when the agent does not say. */
  reasoningOutputTokens: z.number().optional(),
  scope: z.literal('turn'),
});
export type ITokenUsage = z.infer<typeof TokenUsageSchema>;

export const TurnResultSchema = z.object({
  state: TurnStateSchema,
  format: z.enum(['text', 'json']),
  text: z.string().nullable(),
  structuredOutput: z.unknown(),
  isComplete: z.boolean(),
  failure: z.enum(['native-error', 'invalid-structured-output', 'result-too-large', 'missing-result']).nullable(),
  usage: TokenUsageSchema.nullable(),
  /** Absent when the agent gave no count, or its model has no known price. */
  cost: CostSchema.optional(),
  /** The first 64 calls that were denied. Absent when none was. */
  denials: z.array(DenialSchema).optional(),
});
export type ITurnResult = z.infer<typeof TurnResultSchema>;

/** A receipt as lists and events carry it: without the input and the result, which can be large. */
export const ReceiptSummarySchema = z.object({
  id: z.string(),
  commandKind: z.string() as z.ZodType<IActionCommandKind>,
  provider: z.string().nullable(),
  threadId: z.string().nullable(),
  nativeId: z.string().nullable(),
  turnId: z.string().nullable(),
  delivery: DeliverySchema,
  completion: CompletionSchema.nullable(),
  controlState: z.enum(['accepted', 'applied', 'held']).nullable(),
  failure: ErrorBodySchema.nullable(),
  /** True for a queued input that waits for `queue-resume`. */
  isPaused: z.boolean(),
  /** The input that a steer, an interrupt, a cancellation or a reply concerns. */
  relatedActionId: z.string().nullable(),
  /** For a reply that a rule gave, that rule. */
  rule: z.string().nullable(),
  /** A keyed hash of the command, which tells a retry from a conflict. */
  digest: z.string(),
  /** The journal sequence of the receipt's latest change. Subscribe after it to get every later change. */
  sequence: SequenceSchema,
  createdAt: TimestampSchema,
  updatedAt: TimestampSchema,
});
export type IReceiptSummary = z.infer<typeof ReceiptSummarySchema>;

export const ActionReceiptSchema = ReceiptSummarySchema.extend({
  /**
   * The input. It is kept until the agent acknowledges it or it is canceled, so a failed or uncertain one can be read
   * back.
   */
  queuedInput: PreparedInputSchema.nullable(),
  result: TurnResultSchema.nullable(),
  /** Present when `prune` has dropped the input or the result. */
  isPruned: z.literal(true).optional(),
});
export type IActionReceipt = z.infer<typeof ActionReceiptSchema>;
