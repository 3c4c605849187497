import { z } from 'zod';
import { ErrorBodySchema, TimestampSchema } from '../primitives.ts';
import { WorktreeSchema } from '../worktrees/worktrees.ts';
import { SessionSettingsSchema, StoredRulesSchema } from './settings.ts';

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

/**
 * Where a session came from, as the CLI reports it. These are Codex's own IDs, where a session's ID can differ from its
 * thread's.
 */
export const NativeLineageSchema = z.object({
  sessionId: z.string().nullable(),
  parentThreadId: z.string().nullable(),
  forkedFromId: z.string().nullable(),
});
export type INativeLineage = z.infer<typeof NativeLineageSchema>;

export const ManagedThreadSchema = z.object({
  id: z.string(),
  name: z.string(),
  provider: z.string(),
  /** The named account that it runs under. Absent for the default one. */
  account: z.string().optional(),
  nativeId: z.string().nullable(),
  /** The project's own folder, even when the agent works in a worktree. */
  workspaceRoot: z.string(),
  worktree: WorktreeSchema.nullable().default(null),
  hasCheckpoints: z.boolean().default(false),
  state: ThreadStateSchema,
  /** The input that was sent and has not ended. Null during a turn that the agent began by itself. */
  activeActionId: z.string().nullable(),
  activeTurnId: z.string().nullable(),
  lastTurnId: z.string().nullable(),
  /** Why the thread last failed to open or was cut off. Cleared when it opens. */
  failure: ErrorBodySchema.nullable(),
  nativeLineage: NativeLineageSchema.nullable(),
  forkedFromThreadId: z.string().nullable(),
  /** The thread whose work this one took over. */
  handedOffFromThreadId: z.string().optional(),
  /** The thread that took over this one's name, files and work. This one can then only be read. */
  handedOffToThreadId: z.string().optional(),
  /**
   * The settings that were chosen and confirmed. They are applied again whenever the thread opens. `configuration` has
   * the CLI's other settings.
   */
  settings: SessionSettingsSchema,
  rules: StoredRulesSchema,
  /** Labels of the caller's own. No agent is sent them. */
  metadata: z.record(z.string(), z.string()).default({}),
  /** The names of the thread's own variables, MCP servers and tools. No request reads the first two back. */
  envNames: z.array(z.string()).default([]),
  mcpServerNames: z.array(z.string()).default([]),
  toolNames: z.array(z.string()).default([]),
  isArchived: z.boolean(),
  hasBackgroundWork: z.boolean(),
  closeWhenIdle: z.boolean(),
  isEvictable: z.boolean(),
  /** Only for a thread that was restored: when it last changed before its snapshot was taken. */
  restoredAsOf: TimestampSchema.optional(),
  /** How many inputs are queued, paused ones included. */
  queuedCount: z.int(),
  pausedCount: z.int(),
  createdAt: TimestampSchema,
  updatedAt: TimestampSchema,
});
export type IManagedThread = z.infer<typeof ManagedThreadSchema>;
