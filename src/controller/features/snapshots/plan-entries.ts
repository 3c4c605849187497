import { HqError } from '../../../shared/base/errors.ts';
import { cutText } from '../../../shared/base/text.ts';
import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { IPlanFileName } from '../../contracts/plans/records.ts';
import { isSameRevision } from '../../contracts/plans/revision.ts';
import type { IPlanRevision } from '../../contracts/plans/values.ts';
import { parseCoordination } from '../plans/coordination.ts';
import { parseContract } from '../plans/documents/contract.ts';
import { readPlanFile } from '../plans/files/read.ts';
import type { IPlanEntry } from './manifest.ts';

const PAGE_SIZE = 128;
const MAX_BOUND_REVISIONS = 1024;
const MAX_TEXT_CHARACTERS = 1024;

export function hasTable(db: IDatabase, name: string): boolean {
  return db.get("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = ?", name) !== undefined;
}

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

export function isChanged({
  revision,
  boundRevisions: bound,
}: Pick<IPlanEntry, 'revision' | 'boundRevisions'>): boolean {
  return bound.some((each) => !isSameRevision(each, revision));
}

/** What the copies in a snapshot's folder say. A file that cannot be parsed is noted, and kept as it is. */
export function describeCopies(folder: string): Pick<IPlanEntry, 'planId' | 'revision' | 'diagnostics'> {
  const diagnostics: IPlanEntry['diagnostics'] = [];
  const attempt = <Value>(read: () => Value): Value | undefined => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof HqError)) throw error;
      diagnostics.push({ code: 'invalid', message: cutText(error.message, MAX_TEXT_CHARACTERS) });
      return undefined;
    }
  };
  const sourceOf = (name: IPlanFileName): string | null => readPlanFile(folder, name)?.source ?? null;
  const contract = attempt(() => {
    const plan = sourceOf('plan.md');
    return plan === null ? null : parseContract(plan, sourceOf('milestones.md'));
  });
  if (contract === null) diagnostics.push({ code: 'missing', message: 'There is no plan.md.' });
  attempt(() => [sourceOf('coordination.json')].map((source) => source !== null && parseCoordination(source)));
  const id = contract?.plan.id ?? null;
  return { planId: id && cutText(id, MAX_TEXT_CHARACTERS), revision: contract?.revision ?? null, diagnostics };
}
