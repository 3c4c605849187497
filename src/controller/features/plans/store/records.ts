import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IPlanAuthorization, IPlanBlocker, IPlanRevising, IPlanThread } from '../../../contracts/plans/records.ts';
import type { IActionPlanContext, IPlanRevision } from '../../../contracts/plans/values.ts';
import { appendEvent, field, getRecord } from '../../../core/store.ts';
import type { IFileChange } from '../files/write.ts';

export const PLAN_TABLES: readonly string[] = [
  'CREATE TABLE hq_plan_registration (directory TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT, WITHOUT ROWID',
  'CREATE TABLE hq_plan_action (id TEXT PRIMARY KEY, directory TEXT NOT NULL, digest TEXT NOT NULL, pending TEXT) STRICT',
  'CREATE UNIQUE INDEX hq_plan_action_pending ON hq_plan_action (directory) WHERE pending IS NOT NULL',
  `CREATE TABLE hq_plan_binding (position INTEGER PRIMARY KEY, thread_id TEXT NOT NULL UNIQUE, record TEXT NOT NULL, ${field('directory', 'directory')}) STRICT`,
  'CREATE INDEX hq_plan_binding_by_plan ON hq_plan_binding (directory)',
  'CREATE TABLE hq_plan_input (action_id TEXT PRIMARY KEY, thread_id TEXT NOT NULL, record TEXT NOT NULL) STRICT',
  'CREATE INDEX hq_plan_input_by_thread ON hq_plan_input (thread_id)',
];

/**
 * An authorization in force. Only an `authorize` during this controller's run creates one, so editing a file cannot.
 */
export interface IGate {
  authorizationId: string;
  revision: IPlanRevision;
  mode: string;
  /** The IDs of the milestones that are open for work. Null stands for the whole of a plan without milestones. */
  openIds: (string | null)[];
  completedIds: (string | null)[];
}

export interface ILease extends Pick<IPlanRevising, 'revisionId' | 'invocationId' | 'skill' | 'detail'> {
  state: Exclude<IPlanRevising['lease'], 'expired'>;
  /** Whether the skill that revises the plan has been invoked. */
  hasStarted: boolean;
}

export interface IPlanRecord {
  directory: string;
  /** The last known revision. Null while the plan is unreadable or being revised. */
  revision: IPlanRevision | null;
  gate: IGate | null;
  /** Why the plan's last authorization ended. */
  closure: (NonNullable<IPlanAuthorization['closure']> & { authorizationId: string }) | null;
  lease: ILease | null;
}

/**
 * The facts derived from a plan's documents and its recorded decisions. They can end a permission to work on the plan,
 * but never give one.
 */
export interface IPlanFacts extends Pick<IPlanRecord, 'directory' | 'revision'> {
  blocker: IPlanBlocker | null;
  authorizationId: string | null;
  isRevoked: boolean;
  completedIds: (string | null)[];
  invocationId: string | null;
}

/**
 * The permission that a change gives once its files are written: to carry out the plan (`gate`), or to edit it
 * (`lease`).
 */
export type IGrant = { gate: IGate } | { lease: ILease };

/** A change of a plan's files, stored before the first of them is touched. */
export interface IWriteIntent {
  id: string;
  digest: string;
  changes: IFileChange[];
  /** The plan's new record in the ledger, saved once the files are written. If omitted, the record is unchanged. */
  record?: string | undefined;
  grant?: IGrant | undefined;
  runtimeEpoch: string;
  /**
   * True for a write that only marks work as begun before an input is admitted. No record of the write is kept once it
   * is done.
   */
  isPassing?: boolean;
}

export interface IPlanView {
  record: IPlanRecord | null;
  pendingActionId: string | null;
  threads: IPlanThread[];
  /** The threads that may be changing files. */
  activeThreads: IPlanThread[];
}

export interface IBinding {
  directory: string;
  context: IActionPlanContext;
}

export interface IGuard {
  directory: string;
  revision: IPlanRevision;
}

/**
 * The plan authorization, or the expected plan revision, under which an input was admitted. The input keeps it until it
 * runs.
 */
export interface IInputScope {
  binding: IBinding | null;
  guard: IGuard | null;
}

export function findPlan(db: IDatabase, directory: string): IPlanRecord | null {
  return getRecord<IPlanRecord>(db, 'SELECT record FROM hq_plan_registration WHERE directory = ?', directory) ?? null;
}

export function savePlan(db: IDatabase, record: IPlanRecord): IPlanRecord {
  const { directory } = record;
  db.run('INSERT OR REPLACE INTO hq_plan_registration VALUES (?, ?)', directory, JSON.stringify(record));
  appendEvent(db, { type: 'plan-updated', threadId: null, directory }, directory);
  return record;
}

export function findBinding(db: IDatabase, threadId: string): IBinding | null {
  return getRecord<IBinding>(db, 'SELECT record FROM hq_plan_binding WHERE thread_id = ?', threadId) ?? null;
}

export function saveBinding(db: IDatabase, threadId: string, binding: IBinding | null): void {
  db.run('DELETE FROM hq_plan_binding WHERE thread_id = ?', threadId);
  if (binding)
    db.run('INSERT INTO hq_plan_binding (thread_id, record) VALUES (?, ?)', threadId, JSON.stringify(binding));
}

/**
 * Returns the plan conditions under which an input was admitted. A turn that the agent began itself, or an input sent
 * before its thread was bound to a plan, gets those of the thread.
 */
export function scopeOf(db: IDatabase, threadId: string, actionId: string | null): IInputScope {
  const own = getRecord<IInputScope>(db, 'SELECT record FROM hq_plan_input WHERE action_id = ?', actionId);
  return own ?? { binding: findBinding(db, threadId), guard: null };
}
