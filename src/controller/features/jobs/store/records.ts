// The stored form of jobs and batches.

import { HqError } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { ACTIVE_STATES, OPEN_JOB_STATES } from '../../../contracts/jobs/job-state.ts';
import type { IBatch, IComparison, IJob, IJobAgent, IJobState } from '../../../contracts/jobs/jobs.ts';
import type { IJobOptions, IWork } from '../../../contracts/jobs/options.ts';
import type { ISessionSettings } from '../../../contracts/threads/settings.ts';
import { appendEvent, getRecord, IS_WORKSPACE_VISIBLE, type ISealedChange } from '../../../core/store.ts';

export const JOB_TABLES: readonly string[] = [
  `CREATE TABLE hq_job (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, workspace_root TEXT NOT NULL, name TEXT NOT NULL,
    batch_id TEXT, state TEXT NOT NULL, thread_id TEXT, ended_at INTEGER, environment_key TEXT, record TEXT NOT NULL) STRICT`,
  'CREATE INDEX hq_job_by_state ON hq_job (state, environment_key)',
  'CREATE INDEX hq_job_by_workspace ON hq_job (state, workspace_root)',
  'CREATE INDEX hq_job_in_state ON hq_job (state)',
  'CREATE INDEX hq_job_by_batch ON hq_job (batch_id, state)',
  'CREATE INDEX hq_job_in_order ON hq_job (batch_id)',
  'CREATE INDEX hq_job_by_name ON hq_job (name)',
  'CREATE INDEX hq_job_by_thread ON hq_job (thread_id) WHERE thread_id IS NOT NULL',
  'CREATE INDEX hq_job_by_end ON hq_job (ended_at) WHERE ended_at IS NOT NULL',
  'CREATE TABLE hq_job_spec (job_id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT',
  'CREATE TABLE hq_job_need (job_id TEXT NOT NULL, needed_id TEXT NOT NULL, PRIMARY KEY (job_id, needed_id)) STRICT',
  'CREATE INDEX hq_job_need_by_needed ON hq_job_need (needed_id)',
  `CREATE TABLE hq_batch (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, workspace_root TEXT NOT NULL, name TEXT NOT NULL UNIQUE,
    source TEXT, ended_at INTEGER, record TEXT NOT NULL) STRICT`,
  'CREATE INDEX hq_batch_by_end ON hq_batch (ended_at)',
  'CREATE TABLE hq_job_request (id TEXT PRIMARY KEY, digest TEXT NOT NULL, record TEXT NOT NULL) STRICT',
];

/** An agent that a job may use, with the settings that it can take. */
export interface IAgentOption extends IJobAgent {
  settings: ISessionSettings;
  /** When its used-up quota resets. Null if it cannot be used again, and absent while nothing has stopped it. */
  availableAt?: number | null;
}

/** What a job is to send and how its thread is made. It is apart from the record, which is written at every step. */
export interface IJobSpec
  extends Pick<IJobOptions, 'profile' | 'rules' | 'worktree' | 'checkpoints' | 'metadata'>,
    Pick<IWork<'job'>, 'prompt' | 'skill' | 'files' | 'outputSchema' | 'thread'>,
    Pick<ISealedChange, 'env' | 'mcpServers'> {
  milestones?: string[] | undefined;
}

/** What counts against a limit on spending. */
export interface IUsed {
  usd: number;
  tokens: number;
  unpricedTokens: number;
}

export interface IJobRecord extends Omit<IJob, 'threadName' | 'nextCommand'> {
  internal: {
    /** In a batch: what identifies its entry from one run of the backlog to the next, and a hash of its prompt. */
    entryKey: string;
    fingerprint: string;
    /** Its own agent first, and then its fallbacks. */
    agents: IAgentOption[];
    waitForQuota: boolean;
    /** Names the stored environment of whoever started it. Null for the controller's own. */
    environmentKey: string | null;
    /** Set when it is to end early. Its runner then stops whatever is under way. */
    stop: { state: 'canceled' | 'stopped'; reason: string } | null;
    /** The time up to which `elapsedMs` counts. Null while its time is not running. */
    countedUntil: number | null;
    /** Where its figures stood when its present run began. */
    base: IUsed & { turnCount: number; elapsedMs: number };
    /** Whether the results of the jobs that it needs are in its worktree. */
    hasNeeds: boolean;
    /** Whether its thread was made for it, and so is closed with it. */
    ownsThread: boolean;
    /** In a comparison: what it had changed when a job was picked, which merged or cleared that. */
    changes?: IComparison['rows'][number]['changes'];
  };
}

export interface IBatchRecord extends Omit<IBatch, 'counts' | 'spending'> {
  /** What its jobs have spent since `startedAt`. */
  used: IUsed;
}

export function sqlList(states: readonly IJobState[]): string {
  return `(${states.map((state) => `'${state}'`).join(', ')})`;
}

export const IS_OPEN = `state IN ${sqlList(OPEN_JOB_STATES)}`;
export const IS_ACTIVE = `state IN ${sqlList(ACTIVE_STATES)}`;

export function notFound(what: string, reference: string, command: string): HqError {
  return new HqError('JG_AGENT_HQ_NOT_FOUND', `There is no ${what} ${reference}. "jg-agent-hq ${command}" lists them.`);
}

export function requireJob(db: IDatabase, id: string): IJobRecord {
  const job = getRecord<IJobRecord>(db, `SELECT record FROM hq_job WHERE id = ? AND ${IS_WORKSPACE_VISIBLE}`, id);
  if (!job) throw notFound('job', id, 'job list');
  return job;
}

export function requireBatch(db: IDatabase, id: string): IBatchRecord {
  const batch = getRecord<IBatchRecord>(db, `SELECT record FROM hq_batch WHERE id = ? AND ${IS_WORKSPACE_VISIBLE}`, id);
  if (!batch) throw notFound('batch', id, 'batches');
  return batch;
}

export function findOpenJobOf(db: IDatabase, threadId: string): IJobRecord | undefined {
  return getRecord(
    db,
    `SELECT record FROM hq_job INDEXED BY hq_job_by_thread WHERE thread_id = ? AND ${IS_OPEN}`,
    threadId,
  );
}

export function readSpec(db: IDatabase, jobId: string): IJobSpec | null {
  return getRecord<IJobSpec>(db, 'SELECT record FROM hq_job_spec WHERE job_id = ?', jobId) ?? null;
}

export function saveSpec(db: IDatabase, jobId: string, spec: IJobSpec): void {
  db.run('INSERT OR REPLACE INTO hq_job_spec VALUES (?, ?)', jobId, JSON.stringify(spec));
}

/** Saves a job with no event. The caller journals one for its whole batch. */
export function writeJob(db: IDatabase, job: IJobRecord): void {
  const { id, workspaceRoot, name, batchId, state, threadId, endedAt, internal } = job;
  db.run(
    `INSERT INTO hq_job (id, workspace_root, name, batch_id, state, thread_id, ended_at, environment_key, record)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET batch_id = excluded.batch_id, state = excluded.state,
       thread_id = excluded.thread_id, ended_at = excluded.ended_at, environment_key = excluded.environment_key, record = excluded.record`,
    id,
    workspaceRoot,
    name,
    batchId,
    state,
    threadId,
    endedAt,
    internal.environmentKey,
    JSON.stringify(job),
  );
}

export function saveJob(db: IDatabase, job: IJobRecord): void {
  const { id: jobId, batchId, state, workspaceRoot } = job;
  writeJob(db, job);
  appendEvent(db, { type: 'job-updated', threadId: null, jobId, batchId, state }, workspaceRoot);
}

export function writeBatch(db: IDatabase, batch: IBatchRecord): void {
  db.run(
    `INSERT INTO hq_batch (id, workspace_root, name, source, ended_at, record) VALUES (?, ?, ?, ?, ?, ?)
     ON CONFLICT (id) DO UPDATE SET ended_at = excluded.ended_at, source = excluded.source, record = excluded.record`,
    batch.id,
    batch.workspaceRoot,
    batch.name,
    batch.source,
    batch.endedAt,
    JSON.stringify(batch),
  );
}

export function saveBatch(db: IDatabase, batch: IBatchRecord): void {
  writeBatch(db, batch);
  appendEvent(db, { type: 'batch-updated', threadId: null, batchId: batch.id }, batch.workspaceRoot);
}
