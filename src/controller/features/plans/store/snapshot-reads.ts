// What a snapshot reads of the plan tables. Its database may be of an older format that has none.

import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IPlanRevision } from '../../../contracts/plans/values.ts';
import { hasTable } from '../../../core/store.ts';

const PAGE_SIZE = 128;

const MAX_BOUND_REVISIONS = 1024;

export function* registeredPlans(db: IDatabase): Generator<string, void> {
  if (!hasTable(db, 'hq_plan_registration')) return;
  const sql = 'SELECT directory FROM hq_plan_registration WHERE directory > ? ORDER BY directory LIMIT ?';
  const pageAfter = (last: string): string[] =>
    db.all<{ directory: string }>(sql, last, PAGE_SIZE).map(({ directory }) => directory);
  for (let page = pageAfter(''); page.length > 0; page = pageAfter(page.at(-1) ?? '')) yield* page;
}

export function boundRevisions(db: IDatabase, directory: string): IPlanRevision[] {
  const sql = `SELECT DISTINCT json_extract(record, '$.context.revision.planDigest') AS planDigest,
    json_extract(record, '$.context.revision.breakdownDigest') AS breakdownDigest
    FROM hq_plan_binding WHERE directory = ? AND planDigest IS NOT NULL ORDER BY 1, 2 LIMIT ?`;
  return db.all<IPlanRevision>(sql, directory, MAX_BOUND_REVISIONS).map((row) => ({ ...row }));
}
