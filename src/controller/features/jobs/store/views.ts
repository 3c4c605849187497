// Turns stored jobs and batches into what a client reads.

import type { IDatabase, ISqlValue } from '../../../../shared/node/sqlite.ts';
import { hasJobEnded, waitsForPerson } from '../../../contracts/jobs/job-state.ts';
import type { IBatch, IJob, IJobCounts, IJobState } from '../../../contracts/jobs/jobs.ts';
import type { ISpending } from '../../../contracts/threads/spending.ts';
import { addSpending, NOTHING_SPENT } from '../../../contracts/threads/spending-sums.ts';
import { allRecords, findThread, type IThreadRecord, isMergeLatest } from '../../../core/store.ts';
import { elapsedAt } from '../limits.ts';
import { type IBatchRecord, type IJobRecord, requireBatch } from './records.ts';

/** The flag without which a retry would be refused, since its batch's budget is spent. */
function limitToRaise(batch: IBatchRecord | null): string {
  const { maxCost = Number.POSITIVE_INFINITY, maxTokens = Number.POSITIVE_INFINITY } = batch?.budget ?? {};
  return !batch
    ? ''
    : batch.used.usd >= maxCost
      ? ' --max-cost USD'
      : batch.used.tokens >= maxTokens
        ? ' --max-tokens N'
        : '';
}

function nextStepOf(
  db: IDatabase,
  job: IJobRecord,
  thread: IThreadRecord | undefined,
  batch: IBatchRecord | null,
): string | null {
  const { id, state, needs } = job;
  const short = id.slice(0, 8);
  if (waitsForPerson(job)) return `wait ${thread?.name}`;
  if (!hasJobEnded(job)) return `job wait ${short}`;
  if (batch?.pickedJobId) return null;
  if (thread?.state === 'uncertain') return `recover ${thread.name}`;
  if (state === 'skipped') return `job show ${needs[0]}`;
  if (state !== 'passed') return thread?.worktree?.isRemoved ? null : `job retry ${short}${limitToRaise(batch)}`;
  if (!thread || thread.worktree?.isRemoved) return null;
  if (thread.worktree && isMergeLatest(db, thread.id)) return `worktree remove ${thread.name}`;
  if (batch?.kind === 'comparison') return `pick ${thread.name}`;
  return `${thread.worktree ? 'worktree merge' : thread.hasCheckpoints ? 'diff' : 'show'} ${thread.name}`;
}

export function viewJob(db: IDatabase, record: IJobRecord, now: number): IJob {
  const { internal: _internal, ...job } = record;
  const thread = findThread(db, job.threadId ?? '');
  const step = nextStepOf(db, record, thread, job.batchId ? requireBatch(db, job.batchId) : null);
  return {
    ...job,
    elapsedMs: elapsedAt(record, now),
    threadName: thread?.name ?? null,
    nextCommand: step && `jg-agent-hq ${step}`,
  };
}

/** Counts the jobs that an SQL condition selects, by state. */
export function countJobs(db: IDatabase, condition: string, ...values: ISqlValue[]): IJobCounts {
  const sql = `SELECT state, count(*) AS count FROM hq_job WHERE ${condition} GROUP BY state`;
  return Object.fromEntries(
    db.all<{ state: IJobState; count: number }>(sql, ...values).map(({ state, count }) => [state, count]),
  );
}

/** What the jobs that an SQL condition selects have spent. Only those that have begun are read. */
export function spendingOfJobs(db: IDatabase, condition: string, ...values: ISqlValue[]): ISpending {
  const sql = `SELECT record -> 'spending' AS record FROM hq_job INDEXED BY hq_job_by_thread WHERE thread_id IS NOT NULL AND ${condition}`;
  return allRecords<ISpending>(db, sql, ...values).reduce(addSpending, NOTHING_SPENT);
}

export function viewBatch(db: IDatabase, { used: _used, ...batch }: IBatchRecord): IBatch {
  return {
    ...batch,
    counts: countJobs(db, 'batch_id = ?', batch.id),
    spending: spendingOfJobs(db, 'batch_id = ?', batch.id),
  };
}
