import { randomUUID } from 'node:crypto';
import type { IProgress } from '../../../contracts/plans/values.ts';
import { readFrontMatter } from './front-matter.ts';
import { applyEdits, type IEdit, normalize, splitLines } from './lines.ts';
import { type IParsedMilestone, STATUS_MARKER } from './milestone.ts';
import { parsePlan } from './plan.ts';
import { invalidFile, PlanInvalid } from './problems.ts';

// Each function takes a file as it was saved, and keeps every byte that it has no reason to change.

function withField(source: string, key: string, value: string): string {
  return applyEdits(source, [readFrontMatter('plan.md', normalize(source)).setField(key, value)]);
}

export function withPlanStatus(source: string, status: IProgress, now: number): string {
  const stamp = new Date(now).toISOString();
  try {
    const changed = withField(withField(source, 'status', status), 'updated_at', `"${stamp}"`);
    const { digest, metadata } = parsePlan(normalize(changed));
    const isExact = metadata.status === status && metadata.updated_at === stamp;
    if (isExact && digest === parsePlan(normalize(source)).digest) return changed;
  } catch (error) {
    if (!(error instanceof PlanInvalid)) throw error;
  }
  throw invalidFile(
    'plan.md',
    'Progress cannot be written. Give "status" and "updated_at" plain values, on one line each.',
  );
}

export function withMilestoneStatus(
  source: string,
  { statusLine: line, status: old }: IParsedMilestone,
  status: IProgress,
): string {
  const marked = splitLines(normalize(source))[line] ?? '';
  const column = marked.indexOf(old ?? '', marked.match(STATUS_MARKER)?.[0].length);
  return applyEdits(source, [{ line, column, length: old?.length ?? 0, text: status }]);
}

/** Gives a new ID to each milestone that has none. */
export function withMilestoneIds(source: string, milestones: readonly IParsedMilestone[]): string {
  const lines = splitLines(normalize(source));
  const endOf = (line: number): number => lines[line]?.replace('\n', '').length ?? 0;
  const edits = milestones
    .filter(({ isIdMissing }) => isIdMissing)
    .map(({ statusLine, idLine }): IEdit => {
      const marker = `**Milestone ID:** ${randomUUID()}`;
      return /^\s*\*\*milestone id:/i.test(lines[idLine] ?? '')
        ? { line: idLine, column: 0, length: endOf(idLine), text: marker }
        : { line: statusLine, column: endOf(statusLine), length: 0, text: `\n${marker}` };
    });
  return applyEdits(source, edits);
}
