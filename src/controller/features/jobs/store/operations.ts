// The operations that requests about jobs run, and the upkeep of the tables.

import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IComparison, IJob } from '../../../contracts/jobs/jobs.ts';
import { allRecords, IS_WORKSPACE_VISIBLE, journalled } from '../../../core/store.ts';
import { endUnstarted, markEnded, stopJob } from './endings.ts';
import { withSpending } from './gate.ts';
import { readJobInbox } from './inbox.ts';
import { findBatch, findJob, listBatches, listJobs, readBatch, readComparison, readJob, readReport } from './reads.ts';
import {
  type IBatchRecord,
  type IJobRecord,
  IS_ACTIVE,
  IS_OPEN,
  requireBatch,
  requireJob,
  saveBatch,
  saveJob,
  writeBatch,
  writeJob,
} from './records.ts';
import { findEarlier, type IRequestIdentity, once } from './requests.ts';
import type { IRecoveredJobs } from './running.ts';
import {
  changeJob,
  countJobTime,
  enforceLimits,
  finishJob,
  placeJobs,
  readJobInputs,
  readJobWithBatch,
  recoverJobs,
} from './running.ts';
import { type IPreparedWork, type IRetry, type IWorkIds, insertWork, previewWork, retryJob } from './starting.ts';

const CANCELED = { state: 'canceled', reason: 'It was canceled.' } as const;

function startWork(
  db: IDatabase,
  { identity, work, now }: { identity: IRequestIdentity; work: IPreparedWork; now: number },
): IWorkIds {
  return once(db, identity, () => insertWork(db, work, identity.id, { now, scheduleId: null }));
}

function restartJob(
  db: IDatabase,
  { identity, job, ...retry }: IRetry & { identity: IRequestIdentity; job: string },
): string {
  return once(db, identity, (): string => {
    const record = findJob(db, job);
    retryJob(db, record, retry);
    return record.id;
  });
}

function cancelJob(db: IDatabase, { job, now }: { job: string; now: number }): string {
  const record = findJob(db, job);
  stopJob(db, record, CANCELED, now);
  return record.id;
}

/** Cancels the jobs of a batch or, with none named, every job. Returns how many had not ended. */
function cancelJobs(db: IDatabase, { batch, now }: { batch?: string | undefined; now: number }): number {
  const open = db.all<{ id: string }>(`SELECT id FROM hq_batch WHERE ended_at IS NULL AND ${IS_WORKSPACE_VISIBLE}`);
  const batchIds = batch === undefined ? open.map(({ id }) => id) : [findBatch(db, batch).id];
  const unstartedCount = batchIds.reduce((sum, id) => sum + endUnstarted(db, id, CANCELED, now), 0);
  const others = allRecords<IJobRecord>(
    db,
    `SELECT record FROM hq_job WHERE ${IS_OPEN} AND ${IS_WORKSPACE_VISIBLE}`,
  ).filter(({ batchId }) => batch === undefined || batchId === batchIds[0]);
  for (const job of others) stopJob(db, job, CANCELED, now);
  return unstartedCount + others.length;
}

function noteKept(db: IDatabase, { jobId, kept }: { jobId: string; kept: IJob['kept'] }): void {
  saveJob(db, { ...requireJob(db, jobId), kept });
}

function notePick(db: IDatabase, { jobId, rows }: { jobId: string; rows: IComparison['rows'] }): void {
  for (const { job, changes } of rows) {
    const record = requireJob(db, job.id);
    writeJob(db, { ...record, internal: { changes, ...record.internal } });
  }
  saveBatch(db, { ...requireBatch(db, requireJob(db, jobId).batchId ?? ''), pickedJobId: jobId });
}

/** The start of a controller records the turns that it finds cut off, outside any feature's gate. */
function recoverAll(db: IDatabase, now: number): IRecoveredJobs {
  for (const job of allRecords<IJobRecord>(
    db,
    `SELECT record FROM hq_job WHERE ${IS_ACTIVE} AND ${IS_WORKSPACE_VISIBLE}`,
  ))
    writeJob(db, withSpending(db, job));
  return recoverJobs(db, now);
}

function listJobEnvironments(db: IDatabase): string[] {
  const sql = `SELECT DISTINCT environment_key AS key FROM hq_job WHERE ${IS_OPEN} AND environment_key IS NOT NULL`;
  return db.all<{ key: string }>(sql).map(({ key }) => key);
}

/** Drops the texts of jobs that ended before this time. Their states stay, so that a backlog is not done twice. */
function pruneJobs(db: IDatabase, before: number): void {
  const sql = 'SELECT hq_job.record FROM hq_job JOIN hq_job_spec ON job_id = id WHERE ended_at < ?';
  for (const job of allRecords<IJobRecord>(db, sql, before)) {
    db.run('DELETE FROM hq_job_spec WHERE job_id = ?', job.id);
    writeJob(db, {
      ...job,
      title: job.name,
      answer: null,
      denials: [],
      failedCheck: job.failedCheck && { ...job.failedCheck, output: '' },
    });
  }
}

/** The original of a restored database may have run its jobs since, so none of them goes on by itself. */
export function restoreJobs(db: IDatabase): void {
  const reason =
    'The state root was restored from a snapshot, or lost its latest records, so the job may have run since.';
  const now = Date.now();
  for (const job of allRecords<IJobRecord>(db, `SELECT record FROM hq_job WHERE ${IS_OPEN}`))
    writeJob(
      db,
      markEnded({ ...job, internal: { ...job.internal, countedUntil: null } }, { state: 'uncertain', reason }, now),
    );
  for (const batch of allRecords<IBatchRecord>(db, 'SELECT record FROM hq_batch WHERE ended_at IS NULL'))
    writeBatch(db, { ...batch, endedAt: now });
}

export const JOB_OPERATIONS = {
  findEarlierWork: (db: IDatabase, identity: IRequestIdentity): IWorkIds | undefined => findEarlier(db, identity),
  startWork: journalled(startWork),
  restartJob: journalled(restartJob),
  cancelJob: journalled(cancelJob),
  cancelJobs: journalled(cancelJobs),
  notePick: journalled(notePick),
  noteKept: journalled(noteKept),
  placeJobs: journalled(placeJobs),
  changeJob: journalled(changeJob),
  finishJob: journalled(finishJob),
  enforceLimits: journalled(enforceLimits),
  recoverJobs: recoverAll,
  countJobTime,
  previewWork,
  readJobWithBatch,
  readJobInputs,
  readJob,
  readBatch,
  readComparison,
  readReport,
  readJobInbox,
  listJobs,
  listBatches,
  listJobEnvironments,
  pruneJobs,
};
