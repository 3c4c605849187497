import { z } from 'zod';
import { ErrorBodySchema, TimestampSchema } from './primitives.ts';

export const ThreadStateSchema = z.enum([
  'starting',
  'idle',
  'running',
  'waiting',
  'closing',
  'closed',
  'failed',
  'uncertain',
]);
export type IThreadState = z.infer<typeof ThreadStateSchema>;

/** The state of a session as the journal reports it. It leaves out the passing `starting` and `closing`. */
export const SessionStateSchema = z.enum(['running', 'waiting', 'idle', 'closed', 'failed', 'unknown']);
export type ISessionState = z.infer<typeof SessionStateSchema>;

export const ManagedThreadSchema = z.object({
  id: z.string(),
  name: z.string(),
  provider: z.string(),
  nativeId: z.string().nullable(),
  workspaceRoot: z.string(),
  state: ThreadStateSchema,
  /** The input that was sent and has not ended. Null during a turn that the agent began by itself. */
  activeActionId: z.string().nullable(),
  activeTurnId: z.string().nullable(),
  lastTurnId: z.string().nullable(),
  /** Why the thread last failed to open or was cut off. Cleared when it opens. */
  failure: ErrorBodySchema.nullable(),
  hasBackgroundWork: z.boolean(),
  closeWhenIdle: z.boolean(),
  isEvictable: z.boolean(),
  /** Inputs that wait their turn, paused ones included. */
  queuedCount: z.int(),
  pausedCount: z.int(),
  createdAt: TimestampSchema,
  updatedAt: TimestampSchema,
});
export type IManagedThread = z.infer<typeof ManagedThreadSchema>;
