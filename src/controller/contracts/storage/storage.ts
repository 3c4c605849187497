import { z } from 'zod';
import { command } from '../declaration.ts';
import { AbsolutePathSchema, IdSchema, TimestampSchema } from '../primitives.ts';

export const StorageUseSchema = z.object({
  /** The database's size, with the host's own tables and without the write-ahead log. */
  databaseBytes: z.int(),
  /** The free part of the database, which is filled before the file grows. */
  reusableBytes: z.int(),
  /** The size of the indexes that can be rebuilt. */
  cacheBytes: z.int(),
  actionCount: z.int(),
  journalEventCount: z.int(),
});
export type IStorageUse = z.infer<typeof StorageUseSchema>;

export const PruneResultSchema = z.object({
  resultCount: z.int(),
  approvalCount: z.int(),
  eventCount: z.int(),
  /** False when the prune ran out of time. Send the request again for the rest. */
  isComplete: z.boolean(),
});
export type IPruneResult = z.infer<typeof PruneResultSchema>;

export const MachineLockSchema = z.object({
  name: z.string(),
  path: z.string(),
  /** The lock's holder. Null when the lock file cannot be read. */
  owner: z.object({ pid: z.int(), nonce: z.string(), command: z.string(), createdAt: TimestampSchema }).nullable(),
  liveness: z.enum(['alive', 'dead', 'unknown']),
});
export type IMachineLock = z.infer<typeof MachineLockSchema>;

export interface IHqSnapshotHeader {
  formatVersion: 1;
  schemaVersion: number;
  schemaHash: string;
  packageVersion: string;
  /** The state root of which the snapshot was taken. */
  stateRoot: string;
  createdAt: number;
}

/** What a snapshot holds, once all of it has been verified. */
export interface IHqSnapshotInspection {
  directory: string;
  header: IHqSnapshotHeader;
  manifestSha256: string;
  databaseBytes: number;
  actionCount: number;
  reportCount: number;
  planCount: number;
  /** How many plans have files that differ from a revision to which their threads were bound. */
  changedPlanCount: number;
}

export interface IHqSnapshotProgress {
  phase: 'copying' | 'hashing' | 'checking' | 'encrypting' | 'decrypting';
  /** This and `totalBytes` are both 0 in a phase that cannot be measured. */
  doneBytes: number;
  totalBytes: number;
}

export interface IHqSnapshotOptions {
  onProgress?: ((progress: IHqSnapshotProgress) => void) | undefined;
  /** Stops the work at its next chunk, and removes what it had made. */
  signal?: AbortSignal | undefined;
}

export type ICaptureState =
  { state: 'running'; progress: IHqSnapshotProgress } | { state: 'completed'; inspection: IHqSnapshotInspection };

/** The requests about the state root and this machine. Neither a browser nor an agent is meant to send them. */
export const STORAGE_COMMANDS = {
  prune: command(
    'Drop the results, approvals and events that are older than this',
    { olderThanMs: z.int().min(0) },
    PruneResultSchema,
  ),
  'snapshot-create': command(
    'Begin a snapshot or, with the same ID, ask how far it has got',
    { id: IdSchema, destination: AbsolutePathSchema },
    z.custom<ICaptureState>(),
  ),
  locks: command(
    "List this machine's named locks",
    {},
    z.object({ data: z.array(MachineLockSchema), isTruncated: z.boolean() }),
  ),
};
