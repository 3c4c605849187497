import { colors } from 'consola/utils';
import { structuredPatch } from 'diff';
import { describeClaim } from '../../../controller/contracts/plans/claims.ts';
import type { IMilestone, IPlanResults, IPlanStatus } from '../../../controller/contracts/plans/records.ts';
import { revealed } from '../../../shared/base/revealed.ts';
import { oneLine } from '../../framework/index.ts';

const TITLE_WIDTH = 100;
/**
 * The most changed lines that are shown as a diff. A larger diff is slow to compute and no easier to read than the
 * file.
 */
const MAX_CHANGED_LINES = 2000;

export function nameOf({ ordinal, title }: IMilestone): string {
  return `Milestone ${ordinal}: ${oneLine(revealed(title), TITLE_WIDTH)}`;
}

export function describeMilestone(milestone: IMilestone): string {
  const { status, isCompleted } = milestone;
  const mark = isCompleted ? '✓' : status === 'in progress' ? '●' : status === 'pending' ? '○' : '!';
  const note = milestone.isUnmarked ? ' (it was completed, and is no longer marked done)' : '';
  return `${mark} ${nameOf(milestone)}${note}`;
}

export function describeClaims({ disagreement }: IPlanStatus, milestones: readonly IMilestone[]): string[] {
  return (disagreement?.claims ?? []).map((claim) => `Not accepted here: ${describeClaim(claim, milestones)}`);
}

export function describeStatus(status: IPlanStatus, milestones: readonly IMilestone[]): string {
  const { title, directory, state, blockers, authorization, revising, unmatchedEvidence, threads } = status;
  const cut = authorization?.closure?.interruptedActionIds ?? [];
  const lines = [
    `${title ?? directory}: ${state}`,
    ...milestones.map(describeMilestone),
    ...threads
      .filter((thread) => thread.state !== 'closed')
      .map((thread) => `Thread ${thread.name} is ${thread.state}.`),
    cut.length > 0 && `Interrupted, perhaps with changes left behind: action ${cut.join(', ')}.`,
    unmatchedEvidence.length > 0 &&
      `Evidence is kept for ${unmatchedEvidence.length} milestones that have left the plan.`,
    revising?.detail,
    blockers[0]?.message,
    ...describeClaims(status, milestones),
    status.disagreement?.message,
  ];
  return lines.filter(Boolean).join('\n');
}

function describeFile(name: string, approved: string | null, current: string | null, isColored: boolean): string[] {
  if (current === null) return approved === null ? [] : [`${name} has been deleted.`];
  const patch =
    approved === null
      ? undefined
      : structuredPatch(name, name, approved, current, '', '', { maxEditLength: MAX_CHANGED_LINES });
  if (!patch) return [`${name}, in full:`, revealed(current)];
  if (patch.hunks.length === 0) return [`${name} is unchanged.`];
  const paint = (line: string): string =>
    !isColored ? line : line[0] === '+' ? colors.green(line) : line[0] === '-' ? colors.red(line) : line;
  const lines = patch.hunks.flatMap(({ newStart, lines: changed }) => [
    `@@ line ${newStart}`,
    ...changed.map(revealed).map(paint),
  ]);
  return [`${name}, since its last approval:`, ...lines, ''];
}

/** What a person is asked to approve. The result is already escaped, and safe to print. */
export function describeReview(
  { current, approved, status }: IPlanResults['review'],
  milestones: readonly IMilestone[],
  isColored: boolean,
): string {
  const reworded = milestones.filter(({ isChangedSinceCompletion }) => isChangedSinceCompletion);
  return [
    ...(status.approvals.plan
      ? ['plan.md is as it was approved.']
      : describeFile('plan.md', approved.plan, current.plan, isColored)),
    ...describeFile('milestones.md', approved.milestones, current.milestones, isColored),
    ...reworded.map(
      (each) =>
        `${nameOf(each)} was done under another text, and keeps its credit. To have it done again, set it to pending.`,
    ),
    ...milestones
      .filter(({ isUnmarked }) => isUnmarked)
      .map(
        (each) =>
          `Warning: ${nameOf(each)} was completed, and is no longer marked done. Approving discards its credit.`,
      ),
  ].join('\n');
}
