// The operations with which the engine gives jobs their places, and a runner records its job's steps.

import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IJob, IJobTurn } from '../../../contracts/jobs/jobs.ts';
import { JOB_LIMITS } from '../../../contracts/limits.ts';
import { allRecords, IS_WORKSPACE_VISIBLE } from '../../../core/store.ts';
import { elapsedAt, explainBudget, explainLimit } from '../limits.ts';
import { endJob, endUnstarted, type IEnding, stopJob } from './endings.ts';
import {
  findOpenJobOf,
  type IBatchRecord,
  type IJobRecord,
  type IJobSpec,
  IS_ACTIVE,
  IS_OPEN,
  readSpec,
  requireBatch,
  requireJob,
  saveJob,
  writeJob,
} from './records.ts';

/** A job with what its next step depends on. */
export interface IJobWithBatch {
  job: IJobRecord;
  batch: IBatchRecord | null;
}

function withBatch(db: IDatabase, job: IJobRecord): IJobWithBatch {
  return { job, batch: job.batchId ? requireBatch(db, job.batchId) : null };
}

function activeJobs(db: IDatabase): IJobRecord[] {
  return allRecords(
    db,
    `SELECT record FROM hq_job INDEXED BY hq_job_by_state WHERE ${IS_ACTIVE} AND ${IS_WORKSPACE_VISIBLE}`,
  );
}

function counted(job: IJobRecord, now: number, isRunning: boolean): IJobRecord {
  return {
    ...job,
    elapsedMs: elapsedAt(job, now),
    internal: { ...job.internal, countedUntil: isRunning ? now : null },
  };
}

export function hasOpenJobs(db: IDatabase): boolean {
  return db.get(`SELECT 1 FROM hq_job WHERE ${IS_OPEN} AND ${IS_WORKSPACE_VISIBLE}`) !== undefined;
}

export interface IRecoveredJobs {
  activeIds: string[];
  hasOpenJobs: boolean;
}

/** The first step after a start. The time for which the controller was down does not count. */
export function recoverJobs(db: IDatabase, now: number): IRecoveredJobs {
  const active = activeJobs(db);
  for (const job of active)
    if (job.internal.countedUntil !== null) writeJob(db, { ...job, internal: { ...job.internal, countedUntil: now } });
  return { activeIds: active.map(({ id }) => id), hasOpenJobs: hasOpenJobs(db) };
}

/** Saves how long the running jobs have run, so that a crash loses little of it. */
export function countJobTime(db: IDatabase, now: number): void {
  for (const job of activeJobs(db)) if (job.internal.countedUntil !== null) writeJob(db, counted(job, now, true));
}

/** Starts the oldest queued jobs for which there is a place, and returns every job that has one. */
export function placeJobs(db: IDatabase, now: number): IJobWithBatch[] {
  const active = activeJobs(db);
  const free = JOB_LIMITS.running - active.length;
  const queuedIn = (batchId: string | null, count: number): { position: number; record: string }[] =>
    db.all(
      `SELECT position, record FROM hq_job INDEXED BY hq_job_by_batch WHERE batch_id IS ? AND state = 'queued' AND ${IS_WORKSPACE_VISIBLE} ORDER BY position LIMIT ?`,
      batchId,
      Math.max(0, Math.min(count, free)),
    );
  const batches = allRecords<IBatchRecord>(
    db,
    `SELECT record FROM hq_batch WHERE ended_at IS NULL AND ${IS_WORKSPACE_VISIBLE}`,
  );
  const ofBatches = batches.flatMap((batch): ReturnType<typeof queuedIn> => {
    const reached = explainBudget(batch, now);
    if (reached) endUnstarted(db, batch.id, { state: 'stopped', reason: `It did not start. ${reached}` }, now);
    return queuedIn(batch.id, batch.concurrency - active.filter(({ batchId }) => batchId === batch.id).length);
  });
  const chosen = [...queuedIn(null, free), ...ofBatches].sort((a, b) => a.position - b.position).slice(0, free);
  const started = chosen.map(({ record }) =>
    counted({ ...JSON.parse(record), state: 'running', updatedAt: now }, now, true),
  );
  for (const job of started) saveJob(db, job);
  return [...active, ...started].map((job) => withBatch(db, job));
}

export function readJobWithBatch(db: IDatabase, jobId: string): IJobWithBatch {
  return withBatch(db, requireJob(db, jobId));
}

export interface IJobInputs {
  spec: IJobSpec | null;
  /** The threads of the jobs that it needs. */
  neededThreadIds: string[];
  neededCheckChanges: NonNullable<IJob['checkChanges']>;
}

export function readJobInputs(db: IDatabase, jobId: string): IJobInputs {
  const sql = `SELECT record FROM hq_job_need CROSS JOIN hq_job ON id = needed_id
    WHERE job_id = ? AND thread_id IS NOT NULL ORDER BY position`;
  const needed = allRecords<IJobRecord>(db, sql, jobId);
  return {
    spec: readSpec(db, jobId),
    neededThreadIds: needed.flatMap(({ threadId }) => threadId ?? []),
    neededCheckChanges: needed.flatMap(({ checkChanges }) => checkChanges ?? []),
  };
}

/** One step of a runner. Whatever it leaves out stays. */
export interface IJobChange
  extends Partial<
    Pick<
      IJob,
      | 'state'
      | 'reason'
      | 'resumesAt'
      | 'threadId'
      | 'agent'
      | 'failedCheck'
      | 'checkChanges'
      | 'denials'
      | 'answer'
      | 'plan'
    >
  > {
  internal?: Partial<Pick<IJobRecord['internal'], 'agents' | 'hasNeeds'>>;
  lastTurn?: Partial<IJobTurn>;
  newTurn?: IJobTurn;
}

export function changeJob(
  db: IDatabase,
  { jobId, now, change }: { jobId: string; now: number; change: IJobChange },
): IJobWithBatch {
  const { internal, lastTurn, newTurn, ...fields } = change;
  const before = requireJob(db, jobId);
  const turns = before.turns.map((turn, at) => (at === before.turns.length - 1 ? { ...turn, ...lastTurn } : turn));
  const changed = {
    ...before,
    ...fields,
    turns: [...turns, ...(newTurn ? [newTurn] : [])],
    updatedAt: now,
    internal: { ...before.internal, ...internal },
  };
  const job = counted(changed, now, changed.resumesAt === null);
  saveJob(db, job);
  return withBatch(db, job);
}

export function finishJob(
  db: IDatabase,
  { jobId, now, ending }: { jobId: string; now: number; ending: IEnding },
): void {
  endJob(db, requireJob(db, jobId), ending, now);
}

/** Stops the job that is at work in a thread, or the one with this ID, if it has reached a limit. Returns why it must stop. */
export function enforceLimits(
  db: IDatabase,
  { now, ...which }: { now: number } & ({ threadId: string } | { jobId: string }),
): string | null {
  const job = 'jobId' in which ? requireJob(db, which.jobId) : findOpenJobOf(db, which.threadId);
  if (!job || job.state === 'queued' || job.state === 'blocked') return null;
  const reason = job.internal.stop?.reason ?? explainLimit(job, withBatch(db, job).batch, now);
  if (reason) stopJob(db, job, { state: 'stopped', reason }, now);
  return reason;
}
