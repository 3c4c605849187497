import type { IDatabase } from '../../../../shared/node/sqlite.ts';

/**
 * Each plan's decisions, in the format of `coordination.json`. A plan from before this table has a null record until
 * its file has been imported, since a migration cannot read files.
 */
export const PLAN_DECISION_TABLES: readonly string[] = [
  'CREATE TABLE hq_plan_decisions (directory TEXT PRIMARY KEY, record TEXT) STRICT',
  'INSERT INTO hq_plan_decisions (directory) SELECT directory FROM hq_plan_registration',
];

export interface IStoredDecisions {
  /** Null when nothing has been decided about the plan in this state root. */
  record: string | null;
  awaitsImport: boolean;
}

export function readPlanDecisions(db: IDatabase, directory: string): IStoredDecisions {
  const row = db.get<{ record: string | null }>('SELECT record FROM hq_plan_decisions WHERE directory = ?', directory);
  return { record: row?.record ?? null, awaitsImport: row?.record === null };
}

export function savePlanDecisions(db: IDatabase, { directory, record }: { directory: string; record: string }): void {
  db.run('INSERT OR REPLACE INTO hq_plan_decisions VALUES (?, ?)', directory, record);
}

export function plansAwaitingImport(db: IDatabase): string[] {
  const rows = db.all<{ directory: string }>('SELECT directory FROM hq_plan_decisions WHERE record IS NULL');
  return rows.map(({ directory }) => directory);
}

/** The IDs of the plan changes that this state root has carried out. */
export function finishedPlanActionIds(db: IDatabase): string[] {
  return db.all<{ id: string }>('SELECT id FROM hq_plan_action WHERE pending IS NULL').map(({ id }) => id);
}
