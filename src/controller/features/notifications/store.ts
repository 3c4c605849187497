// The outbox. A notice is added in the commit that causes it, and deleted once every receiver has it.

import { randomUUID } from 'node:crypto';
import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { IBatch, IJob, IJobReport } from '../../contracts/jobs/jobs.ts';
import { allRecords, getRecord, type IFeatureStore, IS_WORKSPACE_VISIBLE } from '../../core/store.ts';

export const NOTICE_TABLES: readonly string[] = [
  `CREATE TABLE hq_notice (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, workspace_root TEXT NOT NULL,
    due_at INTEGER, environment_key TEXT, record TEXT NOT NULL) STRICT`,
  'CREATE INDEX hq_notice_by_due ON hq_notice (due_at) WHERE due_at IS NOT NULL',
];

/** What a receiver gets. */
export interface INotice {
  id: string;
  kind: 'job-ended' | 'batch-ended' | 'needs-person';
  text: string;
  workspaceRoot: string;
  createdAt: number;
  job?: Pick<IJob, 'id' | 'name' | 'state' | 'spending' | 'nextCommand'>;
  batch?: Pick<IBatch, 'id' | 'name' | 'counts' | 'spending'> & { nextCommand: string };
}

export interface INoticeRecord {
  notice: INotice;
  environmentKey: string | null;
  /** When it is next to be tried. Null once nothing more will be. */
  dueAt: number | null;
  attempts: number;
  /**
   * For each receiver that is not to be tried again, by a hash of it: null if it has the notice, or else the problem. One is
   * entered as uncertain before it is tried, so that a crash never has it told twice.
   */
  outcomes: Record<string, string | null>;
}

function saveNotice(db: IDatabase, record: INoticeRecord): void {
  const { notice, dueAt, environmentKey, outcomes } = record;
  if (dueAt === null && Object.values(outcomes).every((problem) => problem === null)) {
    db.run('DELETE FROM hq_notice WHERE id = ?', notice.id);
    return;
  }
  db.run(
    `INSERT INTO hq_notice (id, workspace_root, due_at, environment_key, record) VALUES (?, ?, ?, ?, ?)
     ON CONFLICT (id) DO UPDATE SET due_at = excluded.due_at, record = excluded.record`,
    notice.id,
    notice.workspaceRoot,
    dueAt,
    environmentKey,
    JSON.stringify(record),
  );
}

export function addNotice(
  db: IDatabase,
  environmentKey: string | null,
  fields: Omit<INotice, 'id' | 'createdAt'>,
): void {
  const notice = { id: randomUUID(), createdAt: Date.now(), ...fields };
  saveNotice(db, { notice, environmentKey, dueAt: 0, attempts: 0, outcomes: {} });
}

export function readNextNotice(db: IDatabase): INoticeRecord | undefined {
  return getRecord(
    db,
    `SELECT record FROM hq_notice WHERE due_at IS NOT NULL AND ${IS_WORKSPACE_VISIBLE} ORDER BY due_at, position`,
  );
}

export function listUndelivered(db: IDatabase, since: number): IJobReport['undelivered'] {
  const sql = `SELECT record FROM hq_notice WHERE due_at IS NULL AND record ->> '$.notice.createdAt' >= ? AND ${IS_WORKSPACE_VISIBLE}
    ORDER BY position DESC LIMIT 32`;
  return allRecords<INoticeRecord>(db, sql, since).flatMap(({ notice: { text }, outcomes }) =>
    Object.values(outcomes).flatMap((problem) => (problem === null ? [] : [{ text, problem }])),
  );
}

function listNoticeEnvironments(db: IDatabase): string[] {
  const sql =
    'SELECT DISTINCT environment_key AS key FROM hq_notice WHERE due_at IS NOT NULL AND environment_key IS NOT NULL';
  return db.all<{ key: string }>(sql).map(({ key }) => key);
}

function pruneNotices(db: IDatabase, before: number): void {
  db.run("DELETE FROM hq_notice WHERE due_at IS NULL AND record ->> '$.notice.createdAt' < ?", before);
}

export const NOTICE_STORE = {
  operations: { saveNotice, readNextNotice, listNoticeEnvironments, pruneNotices },
  // The original of a restored database has sent its notices since.
  restore: (db: IDatabase): void => db.run('DELETE FROM hq_notice'),
} satisfies IFeatureStore;
