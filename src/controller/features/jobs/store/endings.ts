// Ends jobs, and settles what depends on that: the jobs that need them, their batch, and the notices.

import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { describeCounts, hasJobEnded, stateLabel } from '../../../contracts/jobs/job-state.ts';
import type { IJob, IJobState } from '../../../contracts/jobs/jobs.ts';
import { formatCost } from '../../../contracts/threads/spending-sums.ts';
import { allRecords } from '../../../core/store.ts';
import { addNotice } from '../../notifications/store.ts';
import { elapsedAt } from '../limits.ts';
import { type IJobRecord, IS_OPEN, requireBatch, saveBatch, saveJob, writeJob } from './records.ts';
import { viewBatch, viewJob } from './views.ts';

export type IEnding = Pick<IJob, 'state' | 'reason'> & Partial<Pick<IJob, 'failure'>>;

/** A notice holds names, states and figures, and nothing that a person or an agent wrote. */
export function noticeOfJob(db: IDatabase, job: IJobRecord, kind: 'job-ended' | 'needs-person', now: number): void {
  const { id, name, state, workspaceRoot, spending, nextCommand } = viewJob(db, job, now);
  const what = kind === 'needs-person' ? 'needs a person' : `${stateLabel(job)}, at ${formatCost(spending)}`;
  const text = `Job ${name}${kind === 'needs-person' ? '' : ':'} ${what}.${job.checkChanges?.length ? ' The agent changed what the check runs.' : ''}${nextCommand ? ` Next: ${nextCommand}` : ''}`;
  addNotice(db, job.internal.environmentKey, {
    kind,
    text,
    workspaceRoot,
    job: { id, name, state, spending, nextCommand },
  });
}

export function markEnded(job: IJobRecord, { state, reason, failure = null }: IEnding, now: number): IJobRecord {
  const internal = { ...job.internal, stop: null, countedUntil: null };
  return {
    ...job,
    state,
    reason,
    failure,
    resumesAt: null,
    elapsedMs: elapsedAt(job, now),
    updatedAt: now,
    endedAt: now,
    internal,
  };
}

export function dependentsOf(db: IDatabase, jobId: string, state: IJobState): IJobRecord[] {
  const sql = 'SELECT record FROM hq_job_need CROSS JOIN hq_job ON id = job_id WHERE needed_id = ? AND state = ?';
  return allRecords(db, sql, jobId, state);
}

/** A blocked job as the jobs that it needs now leave it: queued, skipped or still blocked. */
export function unblocked(db: IDatabase, job: IJobRecord, now: number): IJobRecord {
  const sql =
    "SELECT name, state FROM hq_job_need CROSS JOIN hq_job ON id = needed_id WHERE job_id = ? AND state != 'passed'";
  const unmet = db.all<Pick<IJob, 'name' | 'state'>>(sql, job.id);
  const lost = unmet.find(hasJobEnded);
  if (lost) return markEnded(job, { state: 'skipped', reason: `It needs ${lost.name}, which did not pass.` }, now);
  return unmet.length === 0 ? { ...job, state: 'queued' } : job;
}

/** Ends a batch whose last job has ended. `environmentKey` is for its notice. */
export function endBatchIfDone(db: IDatabase, batchId: string, environmentKey: string | null, now: number): void {
  const record = requireBatch(db, batchId);
  if (record.endedAt !== null || db.get(`SELECT 1 FROM hq_job WHERE batch_id = ? AND ${IS_OPEN}`, batchId)) return;
  saveBatch(db, { ...record, endedAt: now });
  const { id, kind, name, counts, spending, workspaceRoot } = viewBatch(db, record);
  const isAnyCheckChanged = db.get(
    "SELECT 1 FROM hq_job WHERE batch_id = ? AND json_array_length(record, '$.checkChanges') > 0",
    id,
  );
  const nextCommand = `jg-agent-hq ${kind === 'comparison' ? `compare ${name}` : 'report'}`;
  const text = `${kind === 'batch' ? 'Batch' : 'Comparison'} ${name}: ${describeCounts(counts)}, at ${formatCost(spending)}.${isAnyCheckChanged ? ' An agent changed what a check runs.' : ''} Next: ${nextCommand}`;
  addNotice(db, environmentKey, {
    kind: 'batch-ended',
    text,
    workspaceRoot,
    batch: { id, name, counts, spending, nextCommand },
  });
}

export function endJob(db: IDatabase, job: IJobRecord, ending: IEnding, now: number): void {
  const ended = [markEnded(job, ending, now)];
  saveJob(db, ended[0] as IJobRecord);
  for (const { id } of ended)
    for (const dependent of dependentsOf(db, id, 'blocked')) {
      const changed = unblocked(db, dependent, now);
      if (changed !== dependent) saveJob(db, changed);
      if (hasJobEnded(changed)) ended.push(changed);
    }
  if (job.batchId) endBatchIfDone(db, job.batchId, job.internal.environmentKey, now);
  else noticeOfJob(db, ended[0] as IJobRecord, 'job-ended', now);
}

/** Ends every job of a batch that has not started, and returns how many there were. */
export function endUnstarted(db: IDatabase, batchId: string, ending: IEnding, now: number): number {
  const jobs = allRecords<IJobRecord>(
    db,
    "SELECT record FROM hq_job WHERE batch_id = ? AND state IN ('queued', 'blocked')",
    batchId,
  );
  if (!jobs[0]) return 0;
  for (const job of jobs) writeJob(db, markEnded(job, ending, now));
  saveBatch(db, requireBatch(db, batchId));
  endBatchIfDone(db, batchId, jobs[0].internal.environmentKey, now);
  return jobs.length;
}

/** Ends a job that has not started, and asks the runner of any other to end it. */
export function stopJob(
  db: IDatabase,
  job: IJobRecord,
  stop: NonNullable<IJobRecord['internal']['stop']>,
  now: number,
): void {
  if (job.state === 'queued' || job.state === 'blocked') endJob(db, job, stop, now);
  else if (!hasJobEnded(job) && !job.internal.stop) saveJob(db, { ...job, internal: { ...job.internal, stop } });
}
