import { z } from 'zod';
import { SequenceSchema, TimestampSchema } from '../primitives.ts';
import { NativeLineageSchema, SessionStateSchema } from '../threads/threads.ts';

export const OwnershipSchema = z.enum(['managed', 'external', 'uncertain']);
export type IOwnership = z.infer<typeof OwnershipSchema>;

/** Another process that has the session open. `attachId` is what `claude attach` takes. */
export const TerminalSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('interactive') }),
  z.object({ kind: z.literal('background'), attachId: z.string() }),
]);
export type ITerminal = z.infer<typeof TerminalSchema>;

/** A conversation in a CLI's own history, whoever started it. */
export const ThreadSummarySchema = z.object({
  provider: z.string(),
  nativeId: z.string(),
  /** A managed thread's name, or else the CLI's title for the session. */
  name: z.string().nullable(),
  /** The start of the session's first prompt. */
  preview: z.string().nullable(),
  /** The directory in which the session was started. */
  workspaceRoot: z.string(),
  /** The folder in which the session ran. Present only for a session in a worktree. */
  workingDirectory: z.string().optional(),
  state: SessionStateSchema,
  ownership: OwnershipSchema,
  managedId: z.string().nullable(),
  historyState: z.enum(['available', 'unavailable']),
  terminal: TerminalSchema.nullable(),
  nativeLineage: NativeLineageSchema.nullable(),
  createdAt: TimestampSchema.nullable(),
  updatedAt: TimestampSchema,
});
export type IThreadSummary = z.infer<typeof ThreadSummarySchema>;

export const BoundedSummarySchema = ThreadSummarySchema.extend({ isNameTruncated: z.boolean() });
export type IBoundedSummary = z.infer<typeof BoundedSummarySchema>;

export const SummaryListSchema = z.object({ data: z.array(ThreadSummarySchema), isTruncated: z.boolean() });
export type ISummaryList = z.infer<typeof SummaryListSchema>;

export const SessionTransitionSchema = z.object({
  sequence: SequenceSchema,
  provider: z.string(),
  nativeId: z.string().nullable(),
  /** Null for a session that another client drives. */
  threadId: z.string().nullable(),
  ownership: OwnershipSchema,
  previousState: SessionStateSchema.nullable(),
  state: SessionStateSchema,
  reason: z.string(),
  recordedAt: TimestampSchema,
});
export type ISessionTransition = z.infer<typeof SessionTransitionSchema>;

export const ObservationPaceSchema = z.enum(['live', 'background']);
export type IObservationPace = z.infer<typeof ObservationPaceSchema>;
