// Records new work, and work that is to run again.

import { randomUUID } from 'node:crypto';
import { conflict } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { describeKept, hasJobEnded } from '../../../contracts/jobs/job-state.ts';
import type { IBacklogEntry, IBatch, IJob } from '../../../contracts/jobs/jobs.ts';
import type { IJobLimits } from '../../../contracts/jobs/options.ts';
import { NOTHING_SPENT } from '../../../contracts/threads/spending-sums.ts';
import {
  allRecords,
  findThread,
  findThreadByName,
  getRecord,
  requireNotHandedOff,
  withSuffix,
} from '../../../core/store.ts';
import { explainBudget, NOTHING_USED, usedBy } from '../limits.ts';
import { dependentsOf, endBatchIfDone, unblocked } from './endings.ts';
import {
  findOpenJobOf,
  type IBatchRecord,
  type IJobRecord,
  type IJobSpec,
  IS_OPEN,
  readSpec,
  requireBatch,
  saveBatch,
  saveJob,
  saveSpec,
  writeJob,
} from './records.ts';

/** A job that has passed every check, and is not recorded yet. `needs` has the names of earlier drafts. */
export interface IJobDraft
  extends Pick<IJob, 'name' | 'title' | 'needs' | 'checks' | 'retries' | 'limits' | 'plan'>,
    Pick<IJobRecord['internal'], 'entryKey' | 'fingerprint' | 'agents' | 'waitForQuota'> {
  spec: IJobSpec;
}

export interface IPreparedWork {
  workspaceRoot: string;
  environmentKey: string | null;
  /** Null for a single job. `isContinued` lets it continue the batch of the same source or name. */
  batch:
    | (Pick<IBatch, 'name' | 'kind' | 'source' | 'concurrency' | 'budget'> & {
        isContinued: 'by-name' | 'by-source' | null;
      })
    | null;
  /** In an order in which each comes after those that it needs. */
  drafts: IJobDraft[];
}

/** Exactly one of the two is set. */
export type IWorkIds = Record<'jobId' | 'batchId', string | null>;

export interface IOrigin {
  now: number;
  scheduleId: string | null;
}

function newJob(
  work: IPreparedWork,
  draft: IJobDraft,
  id: string,
  batchId: string | null,
  { now, scheduleId }: IOrigin,
): IJobRecord {
  const { entryKey, fingerprint, agents, waitForQuota, spec: _spec, ...fields } = draft;
  const { provider = '', account = null, model = null } = agents[0] ?? {};
  return {
    ...fields,
    id,
    workspaceRoot: work.workspaceRoot,
    batchId,
    scheduleId,
    state: 'blocked',
    reason: null,
    failure: null,
    resumesAt: null,
    agent: { provider, account, model },
    threadId: null,
    turns: [],
    failedCheck: null,
    checkChanges: [],
    denials: [],
    answer: null,
    spending: NOTHING_SPENT,
    elapsedMs: 0,
    createdAt: now,
    updatedAt: now,
    endedAt: null,
    internal: {
      entryKey,
      fingerprint,
      agents,
      waitForQuota,
      environmentKey: work.environmentKey,
      stop: null,
      countedUntil: null,
      base: { ...NOTHING_USED, turnCount: 0, elapsedMs: 0 },
      hasNeeds: false,
      ownsThread: true,
    },
  };
}

/** A job that has ended, ready to run again with its retries and limits afresh. */
function reopened(job: IJobRecord, environmentKey: string | null, now: number): IJobRecord {
  const base = { ...usedBy(job.spending), turnCount: job.turns.length, elapsedMs: job.elapsedMs };
  const agents = job.internal.agents.map(({ availableAt: _availableAt, ...agent }) => agent);
  const internal = { ...job.internal, base, agents, environmentKey };
  // The checks run again first, since a person may have mended the work.
  const turns = job.turns.map((turn, at) => (at === job.turns.length - 1 ? { ...turn, isCheckPassed: null } : turn));
  return { ...job, turns, state: 'blocked', reason: null, failure: null, endedAt: null, updatedAt: now, internal };
}

function requireFreeThread(db: IDatabase, threadId: string): void {
  const other = findOpenJobOf(db, threadId);
  if (other)
    throw conflict(
      `The job ${other.name} is at work in that thread. Wait for it, or run "jg-agent-hq job cancel ${other.id.slice(0, 8)}".`,
    );
}

function insertSingle(db: IDatabase, work: IPreparedWork, id: string, origin: IOrigin): string {
  const [draft] = work.drafts as [IJobDraft];
  const job = newJob(work, draft, id, null, origin);
  const wanted = draft.spec.thread ?? '';
  const thread = findThread(db, wanted) ?? findThreadByName(db, wanted);
  const [rival] = allRecords<IJobRecord>(
    db,
    `SELECT record FROM hq_job INDEXED BY hq_job_by_name WHERE name = ? AND batch_id IS NULL AND ${IS_OPEN} LIMIT 1`,
    draft.name,
  );
  // A plan that is being carried out is joined, since two agents must not work on one milestone.
  if (draft.plan && rival?.plan?.directory === draft.plan.directory) return rival.id;
  if (wanted && rival)
    throw conflict(
      `The job ${rival.name} has not ended. Wait for it, or run "jg-agent-hq job cancel ${rival.id.slice(0, 8)}".`,
    );
  if (thread) requireNotHandedOff(db, thread);
  if (thread && !thread.worktree?.isRemoved) {
    requireFreeThread(db, thread.id);
    job.threadId = thread.id;
    job.internal.ownsThread = false;
  }
  saveSpec(db, id, draft.spec);
  saveJob(db, { ...job, state: 'queued' });
  return id;
}

function findContinued(db: IDatabase, { batch, workspaceRoot }: IPreparedWork): IBatchRecord | undefined {
  if (!batch?.isContinued) return undefined;
  const [column, value] = batch.isContinued === 'by-name' ? ['name', batch.name] : ['source', batch.source];
  const sql = `SELECT record FROM hq_batch WHERE ${column} = ? AND workspace_root = ? AND record ->> 'kind' = 'batch' AND record ->> 'scheduleId' IS NULL`;
  return getRecord(db, sql, value, workspaceRoot);
}

function freeBatchName(db: IDatabase, base: string): string {
  let name = base;
  for (let ordinal = 2; db.get('SELECT 1 FROM hq_batch WHERE name = ?', name); ordinal++)
    name = withSuffix(base, String(ordinal));
  return name;
}

function jobsByEntry(db: IDatabase, batch: IBatchRecord | undefined): Map<string, IJobRecord> {
  const jobs = allRecords<IJobRecord>(db, 'SELECT record FROM hq_job WHERE batch_id = ?', batch?.id ?? '');
  return new Map(jobs.map((job) => [job.internal.entryKey, job]));
}

/** A job whose worktree was removed cannot go on, so its entry starts afresh, as does one whose prompt has changed. */
function actionFor(
  db: IDatabase,
  { fingerprint }: IJobDraft,
  earlier: IJobRecord | undefined,
): IBacklogEntry['action'] {
  if (earlier && !hasJobEnded(earlier)) return 'under-way';
  if (earlier?.internal.fingerprint !== fingerprint) return 'run';
  if (earlier.state === 'passed') return 'passed';
  const thread = findThread(db, earlier.threadId ?? '');
  return thread?.worktree?.isRemoved ? 'run' : 'run-again';
}

/** What happens to each draft. A job that started from a result which is now replaced starts afresh too. */
function actionsFor(db: IDatabase, drafts: IJobDraft[], earlier: Map<string, IJobRecord>): IBacklogEntry['action'][] {
  const fresh = new Set<string>();
  return drafts.map((draft): IBacklogEntry['action'] => {
    const job = earlier.get(draft.entryKey);
    const own = actionFor(db, draft, job);
    const isOutdated = own !== 'under-way' && Boolean(job?.threadId) && draft.needs.some((name) => fresh.has(name));
    if (own === 'run' || isOutdated) fresh.add(draft.name);
    return isOutdated ? 'run' : own;
  });
}

export function previewWork(db: IDatabase, work: IPreparedWork): { name: string; actions: IBacklogEntry['action'][] } {
  const batch = findContinued(db, work);
  const actions = actionsFor(db, work.drafts, jobsByEntry(db, batch));
  return { name: batch?.name ?? freeBatchName(db, work.batch?.name ?? ''), actions };
}

/** A batch that had ended gets its budget afresh. One that is under way keeps what it has used. */
function reopenedBatch(batch: IBatchRecord, now: number): IBatchRecord {
  return batch.endedAt === null ? batch : { ...batch, used: NOTHING_USED, startedAt: now, endedAt: null };
}

function insertBatch(db: IDatabase, work: IPreparedWork, id: string, origin: IOrigin): string {
  const { isContinued: _isContinued, ...given } = work.batch as NonNullable<IPreparedWork['batch']>;
  const { workspaceRoot, environmentKey } = work;
  const { now, scheduleId } = origin;
  const found = findContinued(db, work);
  const batch: IBatchRecord = found
    ? {
        ...reopenedBatch(found, now),
        ...given,
        name: found.name,
        budget: found.endedAt === null ? { ...found.budget, ...given.budget } : given.budget,
      }
    : {
        ...given,
        id,
        name: freeBatchName(db, given.name),
        workspaceRoot,
        scheduleId,
        pickedJobId: null,
        used: NOTHING_USED,
        startedAt: now,
        endedAt: null,
      };
  const unlisted = jobsByEntry(db, found);
  const idsByName = new Map<string, string>();
  let hasNewWork = false;
  const actions = actionsFor(db, work.drafts, unlisted);
  for (const [at, draft] of work.drafts.entries()) {
    const earlier = unlisted.get(draft.entryKey);
    const action = actions[at];
    const name = given.kind === 'comparison' ? withSuffix(batch.name, draft.name) : draft.name;
    let job = newJob(work, { ...draft, name }, randomUUID(), batch.id, origin);
    if (earlier && action !== 'run') {
      unlisted.delete(draft.entryKey);
      const { needs, checks, retries, limits, agents, waitForQuota } = draft;
      const internal = { ...earlier.internal, agents, waitForQuota };
      job =
        action === 'run-again'
          ? reopened({ ...earlier, needs, checks, retries, limits, internal }, environmentKey, now)
          : earlier;
    }
    idsByName.set(draft.name, job.id);
    if (job === earlier) continue;
    hasNewWork = true;
    saveSpec(db, job.id, draft.spec);
    db.run('DELETE FROM hq_job_need WHERE job_id = ?', job.id);
    for (const needed of draft.needs)
      db.run('INSERT INTO hq_job_need VALUES (?, ?)', job.id, idsByName.get(needed) ?? '');
    writeJob(db, unblocked(db, job, now));
  }
  // A job whose entry was changed or deleted no longer counts toward the batch, once it has ended.
  for (const job of unlisted.values()) if (hasJobEnded(job)) writeJob(db, { ...job, batchId: null });
  saveBatch(db, found && found.endedAt !== null && !hasNewWork ? found : batch);
  endBatchIfDone(db, batch.id, environmentKey, now);
  return batch.id;
}

/** `id` becomes the ID of the job or the batch, unless that continues an earlier one. */
export function insertWork(db: IDatabase, work: IPreparedWork, id: string, origin: IOrigin): IWorkIds {
  return work.batch
    ? { jobId: null, batchId: insertBatch(db, work, id, origin) }
    : { jobId: insertSingle(db, work, id, origin), batchId: null };
}

export interface IRetry extends Partial<Pick<IJob, 'limits'>>, Pick<IJobSpec, 'rules'> {
  environmentKey: string | null;
  now: number;
}

/** A retry spends from what is left of its batch's budget. A limit that the retry names is allowed on top of that. */
function batchForRetry(batch: IBatchRecord, { maxCost, maxTokens }: IJobLimits = {}, now: number): IBatchRecord {
  const { budget, used, endedAt } = batch;
  const raised = {
    ...budget,
    ...(maxCost && budget.maxCost && { maxCost: Math.max(budget.maxCost, used.usd + maxCost) }),
    ...(maxTokens && budget.maxTokens && { maxTokens: Math.max(budget.maxTokens, used.tokens + maxTokens) }),
  };
  const changed = { ...batch, budget: raised, ...(endedAt !== null && { startedAt: now, endedAt: null }) };
  const reached = explainBudget(changed, now);
  if (reached) throw conflict(`${reached} Give the retry a limit of its own, or run the backlog again.`);
  return changed;
}

/** Runs a job again, and with it the jobs that were skipped for its sake. */
export function retryJob(db: IDatabase, job: IJobRecord, { limits, rules, environmentKey, now }: IRetry): void {
  const { id, name, state, threadId, batchId } = job;
  const spec = readSpec(db, id);
  if (state === 'passed' || !hasJobEnded(job))
    throw conflict(
      `The job ${name} ${state === 'passed' ? 'has passed' : `is ${state}`}, so there is nothing to retry.`,
    );
  if (!spec) throw conflict(`The prompt of the job ${name} was pruned. Start a new job.`);
  if (findThread(db, threadId ?? '')?.worktree?.isRemoved)
    throw conflict(
      `The worktree of the job ${name} was removed, so it cannot go on. ${describeKept(job.kept) ?? 'Start a new job.'}`,
    );
  if (threadId) requireFreeThread(db, threadId);
  const first = unblocked(db, reopened({ ...job, limits: { ...job.limits, ...limits } }, environmentKey, now), now);
  if (first.state === 'skipped') throw conflict(`The job ${name} cannot run. ${first.reason} Retry that one.`);
  const added = (list: 'allow' | 'deny'): string[] => [
    ...new Set([...(spec.rules?.[list] ?? []), ...(rules?.[list] ?? [])]),
  ];
  if (rules)
    saveSpec(db, id, { ...spec, rules: { ...spec.rules, ...rules, allow: added('allow'), deny: added('deny') } });
  if (batchId) saveBatch(db, batchForRetry(requireBatch(db, batchId), limits, now));
  saveJob(db, first);
  const restarted = [first];
  for (const each of restarted)
    for (const dependent of dependentsOf(db, each.id, 'skipped')) {
      const changed = unblocked(db, reopened(dependent, environmentKey, now), now);
      if (hasJobEnded(changed)) continue;
      saveJob(db, changed);
      restarted.push(changed);
    }
}
