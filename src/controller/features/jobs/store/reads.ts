// Finds and lists jobs and batches.

import { conflict } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IHqRequest, IHqResult } from '../../../contracts/commands.ts';
import type { IBatch, IJob, IJobCounts, IJobReport, IJobState } from '../../../contracts/jobs/jobs.ts';
import { JOB_LIMITS } from '../../../contracts/limits.ts';
import type { IPage } from '../../../contracts/primitives.ts';
import {
  allRecords,
  findThreadByName,
  getRecord,
  type IPageRequest,
  IS_WORKSPACE_VISIBLE,
  readPage,
} from '../../../core/store.ts';
import { listUndelivered } from '../../notifications/store.ts';
import { type IBatchRecord, type IJobRecord, IS_OPEN, notFound, readSpec, sqlList } from './records.ts';
import { countJobs, spendingOfJobs, viewBatch, viewJob } from './views.ts';

const MIN_PREFIX = 4;
/** A report counts every job that waits for a place, and lists this many. */
const LISTED_UNSTARTED = 32;
/** The order of a report: what needs a person, what failed, what is under way, and what passed. */
const REPORT_ORDER: readonly IJobState[] = [
  'waiting',
  'uncertain',
  'failed',
  'stopped',
  'canceled',
  'skipped',
  'running',
  'checking',
  'passed',
  'queued',
  'blocked',
];

function findByPrefix<Row>(db: IDatabase, table: 'hq_job' | 'hq_batch', prefix: string): Row | undefined {
  if (prefix.length < MIN_PREFIX) return undefined;
  const sql = `SELECT record FROM ${table} WHERE id >= ? AND id < ? AND ${IS_WORKSPACE_VISIBLE} LIMIT 2`;
  const [found, other] = allRecords<Row>(db, sql, prefix, `${prefix}~`);
  if (other) throw conflict(`More than one ID starts with ${prefix}. Give more of it.`);
  return found;
}

/** A name finds the latest job that has it, or whose thread has it. `BATCH/NAME` looks in one batch. */
export function findJob(db: IDatabase, reference: string): IJobRecord {
  const [first = '', inBatch] = reference.split('/');
  const latest = (condition: string, ...values: string[]): IJobRecord | undefined =>
    getRecord(
      db,
      `SELECT record FROM hq_job WHERE ${condition} AND ${IS_WORKSPACE_VISIBLE} ORDER BY position DESC`,
      ...values,
    );
  const job =
    inBatch === undefined
      ? (latest('name = ?', first) ??
        latest('thread_id = ?', findThreadByName(db, first)?.id ?? first) ??
        findByPrefix<IJobRecord>(db, 'hq_job', first))
      : latest('name = ? AND +batch_id = ?', inBatch, findBatch(db, first).id);
  if (!job) throw notFound('job', reference, 'job list');
  return job;
}

export function findBatch(db: IDatabase, reference: string): IBatchRecord {
  const sql = `SELECT record FROM hq_batch WHERE name = ? AND ${IS_WORKSPACE_VISIBLE}`;
  const batch = getRecord<IBatchRecord>(db, sql, reference) ?? findByPrefix<IBatchRecord>(db, 'hq_batch', reference);
  if (!batch) throw notFound('batch', reference, 'batches');
  return batch;
}

export function readJob(db: IDatabase, { job, now }: { job: string; now: number }): IHqResult<'job'> {
  const record = findJob(db, job);
  return { ...viewJob(db, record, now), prompt: readSpec(db, record.id)?.prompt ?? null };
}

export function readBatch(db: IDatabase, reference: string): IBatch {
  return viewBatch(db, findBatch(db, reference));
}

export function listJobs(db: IDatabase, { now, ...request }: IHqRequest<'jobs'> & { now: number }): IPage<IJob> {
  const { batch, states } = request;
  const conditions = [
    IS_WORKSPACE_VISIBLE,
    ...(batch ? ['batch_id = ?'] : []),
    ...(states ? [`state IN ${sqlList(states)}`] : []),
  ];
  const select = `SELECT position, record FROM hq_job WHERE ${conditions.join(' AND ')}`;
  const page = readPage<IJobRecord>(db, request, `jobs ${states}`, select, batch ? [findBatch(db, batch).id] : []);
  return { ...page, data: page.data.map((job) => viewJob(db, job, now)) };
}

export function listBatches(db: IDatabase, request: IPageRequest): IPage<IBatch> {
  const page = readPage<IBatchRecord>(
    db,
    request,
    'batches',
    `SELECT position, record FROM hq_batch WHERE ${IS_WORKSPACE_VISIBLE}`,
    [],
  );
  return { ...page, data: page.data.map((batch) => viewBatch(db, batch)) };
}

/** The jobs of a comparison, or of any batch that is named, in the order in which they were given. */
export function readComparison(
  db: IDatabase,
  { batch, now }: { batch?: string | undefined; now: number },
): { batch: IBatch; jobs: IJob[] } {
  const latest = `SELECT record FROM hq_batch WHERE record ->> 'kind' = 'comparison' AND ${IS_WORKSPACE_VISIBLE} ORDER BY position DESC`;
  const record = batch === undefined ? getRecord<IBatchRecord>(db, latest) : findBatch(db, batch);
  if (!record) throw conflict('There is no comparison yet. "jg-agent-hq run PROMPT --on claude,codex" starts one.');
  if (record.kind !== 'comparison')
    throw conflict(
      `${record.name} is a batch, and no comparison. "jg-agent-hq job list --batch ${record.name}" lists its jobs.`,
    );
  const jobs = allRecords<IJobRecord>(db, 'SELECT record FROM hq_job WHERE batch_id = ? ORDER BY position', record.id);
  return { batch: viewBatch(db, record), jobs: jobs.map((job) => viewJob(db, job, now)) };
}

/** Each workspace's visibility is tested once, and not once for each of thousands of waiting jobs. */
function countOpenJobs(db: IDatabase): IJobCounts {
  const sql = `WITH open AS MATERIALIZED (SELECT state, workspace_root, count(*) AS count FROM hq_job INDEXED BY hq_job_by_workspace
    WHERE ${IS_OPEN} GROUP BY 1, 2)
    SELECT state, sum(count) AS count FROM open WHERE ${IS_WORKSPACE_VISIBLE} GROUP BY state`;
  return Object.fromEntries(db.all<{ state: IJobState; count: number }>(sql).map(({ state, count }) => [state, count]));
}

export function readReport(db: IDatabase, { since, now }: { since: number; now: number }): IJobReport {
  const spending = spendingOfJobs(db, `coalesce(ended_at, ?) >= ? AND ${IS_WORKSPACE_VISIBLE}`, since, since);
  // Without `unlikely`, SQLite walks every job in the order of their states, and not only the ended ones.
  const ended = countJobs(db, `unlikely(ended_at >= ?) AND ${IS_WORKSPACE_VISIBLE}`, since);
  const counts = { ...countOpenJobs(db), ...ended };
  const jobs: IJobRecord[] = [];
  for (const state of REPORT_ORDER.filter((each) => counts[each])) {
    const room = Math.min(
      JOB_LIMITS.reportedJobs - jobs.length,
      state === 'queued' || state === 'blocked' ? LISTED_UNSTARTED : JOB_LIMITS.reportedJobs,
    );
    const sql = `SELECT record FROM hq_job WHERE state = ? AND coalesce(ended_at, ?) >= ? AND ${IS_WORKSPACE_VISIBLE} ORDER BY position LIMIT ?`;
    jobs.push(...allRecords<IJobRecord>(db, sql, state, since, since, room));
  }
  return {
    since,
    counts,
    spending,
    jobs: jobs.map((job) => viewJob(db, job, now)),
    undelivered: listUndelivered(db, since),
  };
}
