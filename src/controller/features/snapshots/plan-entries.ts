import { HqError } from '../../../shared/base/errors.ts';
import { cutText } from '../../../shared/base/text.ts';
import type { IPlanFileName } from '../../contracts/plans/records.ts';
import { isSameRevision } from '../../contracts/plans/revision.ts';
import { parseContract, parseCoordination, readPlanFile } from '../plans/index.ts';
import type { IPlanEntry } from './manifest.ts';

const MAX_TEXT_CHARACTERS = 1024;

export function isChanged({
  revision,
  boundRevisions: bound,
}: Pick<IPlanEntry, 'revision' | 'boundRevisions'>): boolean {
  return bound.some((each) => !isSameRevision(each, revision));
}

/**
 * Reads the plan's ID and revision from the copies of its files in a snapshot. A file that cannot be parsed is noted in
 * the diagnostics, and kept as it is.
 */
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
