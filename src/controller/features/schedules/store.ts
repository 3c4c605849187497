// The stored schedules. A due time is taken, and its work recorded, in one commit.

import { randomUUID } from 'node:crypto';
import { conflict } from '../../../shared/base/errors.ts';
import type { IDatabase } from '../../../shared/node/sqlite.ts';
import { hasJobEnded, UNPASSED_STATES } from '../../contracts/jobs/job-state.ts';
import type { IJobState } from '../../contracts/jobs/jobs.ts';
import type { IWork } from '../../contracts/jobs/options.ts';
import type { ISchedule } from '../../contracts/jobs/schedules.ts';
import { JOB_LIMITS } from '../../contracts/limits.ts';
import {
  allRecords,
  appendEvent,
  type IFeatureStore,
  IS_WORKSPACE_VISIBLE,
  type ISealedChange,
  journalled,
  withSuffix,
} from '../../core/store.ts';
import {
  findEarlier,
  hasOpenJobs,
  type IPreparedWork,
  type IRequestIdentity,
  type IWorkIds,
  insertWork,
  notFound,
  once,
  requireBatch,
  requireJob,
  viewBatch,
} from '../jobs/store.ts';
import { addNotice } from '../notifications/store.ts';

export const SCHEDULE_TABLES: readonly string[] = [
  `CREATE TABLE hq_schedule (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT NOT NULL UNIQUE,
    workspace_root TEXT NOT NULL, record TEXT NOT NULL) STRICT`,
];

export interface IScheduleRecord extends Omit<ISchedule, 'last' | 'hasService'> {
  last: Omit<NonNullable<ISchedule['last']>, 'state'> | null;
  /** The work as it was given, with its variables and MCP servers encrypted. */
  work: Omit<IWork<'job' | 'comparison' | 'batch'>, 'env' | 'mcpServers'> & ISealedChange;
  environmentKey: string | null;
  /** The latest due time that was taken. No time up to it is due again, even if the clock is set back. */
  takenUntil: number;
}

/** A schedule with the state of its latest run. */
export type IScheduleState = Omit<IScheduleRecord, 'last'> & Pick<ISchedule, 'last'>;

function write(db: IDatabase, record: IScheduleRecord): void {
  const { id, name, workspaceRoot } = record;
  db.run(
    'INSERT INTO hq_schedule (id, name, workspace_root, record) VALUES (?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET record = excluded.record',
    id,
    name,
    workspaceRoot,
    JSON.stringify(record),
  );
}

function save(db: IDatabase, record: IScheduleRecord): IScheduleState {
  write(db, record);
  appendEvent(db, { type: 'schedule-updated', threadId: null, scheduleId: record.id }, record.workspaceRoot);
  return withState(db, record);
}

function stateOfRun(db: IDatabase, { jobId, batchId }: IWorkIds): IJobState {
  if (jobId) return requireJob(db, jobId).state;
  if (!batchId) return 'failed';
  const { endedAt, counts } = viewBatch(db, requireBatch(db, batchId));
  return endedAt === null ? 'running' : (UNPASSED_STATES.find((state) => counts[state]) ?? 'passed');
}

function withState(db: IDatabase, record: IScheduleRecord): IScheduleState {
  const { last } = record;
  return { ...record, last: last && { ...last, state: stateOfRun(db, last) } };
}

function listSchedules(db: IDatabase): IScheduleState[] {
  return allRecords<IScheduleRecord>(
    db,
    `SELECT record FROM hq_schedule WHERE ${IS_WORKSPACE_VISIBLE} ORDER BY position`,
  ).map((each) => withState(db, each));
}

function findSchedule(db: IDatabase, reference: string): IScheduleState {
  const all = listSchedules(db);
  const byPrefix = all.filter(({ id }) => reference.length >= 4 && id.startsWith(reference));
  const found = all.find(({ name }) => name === reference) ?? (byPrefix.length === 1 ? byPrefix[0] : undefined);
  if (!found) throw notFound('schedule', reference, 'schedule list');
  return found;
}

function addSchedule(
  db: IDatabase,
  { identity, record, isNamed }: { identity: IRequestIdentity; record: IScheduleRecord; isNamed: boolean },
): string {
  return once(db, identity, (): string => {
    const names = db.all<{ name: string }>('SELECT name FROM hq_schedule').map(({ name }) => name);
    if (names.length >= JOB_LIMITS.schedules)
      throw conflict(`There are ${JOB_LIMITS.schedules} schedules already. Remove one first.`);
    if (isNamed && names.includes(record.name))
      throw conflict(`There is a schedule ${record.name} already. Remove it first, or choose another name.`);
    let { name } = record;
    for (let ordinal = 2; names.includes(name); ordinal++) name = withSuffix(record.name, String(ordinal));
    return save(db, { ...record, name }).id;
  });
}

/** `nextAt` is for a schedule that goes on. It never brings back a time that was taken meanwhile. */
function pauseSchedule(
  db: IDatabase,
  { id, isPaused, nextAt }: Pick<ISchedule, 'id' | 'isPaused' | 'nextAt'>,
): IScheduleState {
  const record = findSchedule(db, id);
  return record.isPaused === isPaused ? record : save(db, { ...record, isPaused, nextAt });
}

function removeSchedule(db: IDatabase, reference: string): IScheduleState {
  const removed = save(db, findSchedule(db, reference));
  db.run('DELETE FROM hq_schedule WHERE id = ?', removed.id);
  return removed;
}

function startRun(db: IDatabase, record: IScheduleState, work: IPreparedWork, now: number): IScheduleRecord {
  // Each run is a batch of its own, so that it does all of its backlog.
  const fresh = { ...work, batch: work.batch && { ...work.batch, name: record.name, isContinued: null } };
  const ids = insertWork(db, fresh, randomUUID(), { now, scheduleId: record.id });
  return { ...record, runCount: record.runCount + 1, last: { ...ids, at: now, problem: null } };
}

export function isUnderWay({ last }: Pick<ISchedule, 'last'>): boolean {
  return last !== null && !hasJobEnded(last);
}

export interface IDueRun {
  id: string;
  dueAt: number;
  nextAt: number | null;
  now: number;
  /** The work, or why it cannot start. */
  work: IPreparedWork | string;
}

/** Does nothing if the schedule has changed since it was read as due. */
function takeDueTime(db: IDatabase, { id, dueAt, nextAt, now, work }: IDueRun): void {
  const found = listSchedules(db).find((each) => each.id === id);
  if (found?.nextAt !== dueAt || found.isPaused || isUnderWay(found)) return;
  const record = { ...found, nextAt, takenUntil: Math.max(dueAt, now) };
  if (typeof work !== 'string') return void save(db, startRun(db, record, work, now));
  const { name, workspaceRoot, environmentKey } = save(db, {
    ...record,
    last: { at: now, jobId: null, batchId: null, problem: work },
  });
  addNotice(db, environmentKey, {
    kind: 'needs-person',
    workspaceRoot,
    text: `Schedule ${name} could not start its work. Next: jg-agent-hq schedule list`,
  });
}

function runSchedule(
  db: IDatabase,
  { identity, id, work, now }: { identity: IRequestIdentity; id: string; work: IPreparedWork; now: number },
): IScheduleState {
  once(db, identity, (): string => {
    const record = findSchedule(db, id);
    if (isUnderWay(record)) throw conflict(`The last run of ${record.name} has not ended.`);
    return save(db, startRun(db, record, work, now)).id;
  });
  return findSchedule(db, id);
}

export const SCHEDULE_STORE = {
  operations: {
    listSchedules,
    findSchedule,
    findEarlierSchedule: (db: IDatabase, identity: IRequestIdentity): string | undefined => findEarlier(db, identity),
    hasOpenJobs,
    addSchedule: journalled(addSchedule),
    pauseSchedule: journalled(pauseSchedule),
    removeSchedule: journalled(removeSchedule),
    takeDueTime: journalled(takeDueTime),
    runSchedule: journalled(runSchedule),
  },
  // The original of a restored database may still be running its schedules.
  restore: (db: IDatabase): void => {
    for (const record of allRecords<IScheduleRecord>(db, 'SELECT record FROM hq_schedule'))
      write(db, { ...record, isPaused: true });
  },
} satisfies IFeatureStore;
