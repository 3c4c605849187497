import { type IProgress, ProgressSchema } from '../../../contracts/plans/values.ts';
import { IdSchema } from '../../../contracts/primitives.ts';

export const HEADING = /^milestone[ \t]+(\d{1,9})[ \t]*:[ \t]*([^\s][^\n]*)$/i;
export const STATUS_MARKER = /^ {0,3}\*\*status:\*\*[ \t]*/i;
export const ID_MARKER = /^ {0,3}\*\*milestone id:\*\*[ \t]*/i;
export const CRITERIA_MARKER = /^ {0,3}\*\*acceptance criteria:\*\*[ \t]*/i;

/** One milestone of `milestones.md`. Its line numbers are indexes into the file, from 0. */
export interface IParsedMilestone {
  id: string | null;
  ordinal: number;
  title: string;
  status: IProgress | null;
  line: number;
  statusLine: number;
  /** The line that has, or should have, the ID. `isIdMissing` means that no ID line exists, so one can be inserted. */
  idLine: number;
  isIdMissing: boolean;
  /** The labels of the acceptance criteria that the milestone covers. Null when it has no such line. */
  criteria: string[] | null;
  /** The milestone's text, without its heading, status and ID. */
  text: string;
}

export type IReport = (line: number, message: string) => void;

function markedValue(line: string | undefined, marker: RegExp): string | undefined {
  return line !== undefined && marker.test(line) ? line.replace(marker, '').trim() : undefined;
}

/**
 * Reads the lines under a milestone's heading. A marker that is wrong in any way stays in the text, as a requirement.
 *
 * @param paragraphLines The lines in top-level paragraphs. A marker elsewhere, as in a fence or a quote, is an example.
 */
export function readMilestone(
  heading: Pick<IParsedMilestone, 'ordinal' | 'title' | 'line'>,
  lines: readonly string[],
  paragraphLines: ReadonlySet<number>,
  report: IReport,
): IParsedMilestone {
  const top = heading.line + 1;
  const name = `Milestone ${heading.ordinal}`;
  const at = Math.max(
    0,
    lines.findIndex((line) => line.trim() !== ''),
  );
  const givenStatus = markedValue(lines[at], STATUS_MARKER);
  const givenId = markedValue(lines[at + 1], ID_MARKER);
  const status = ProgressSchema.safeParse(givenStatus).data ?? null;
  const id = givenStatus === undefined ? null : (IdSchema.safeParse(givenId).data ?? null);
  const strays = [...lines.keys()].filter((index) => {
    const line = lines[index] ?? '';
    const isMisplaced = (index !== at && STATUS_MARKER.test(line)) || (index !== at + 1 && ID_MARKER.test(line));
    return isMisplaced && paragraphLines.has(top + index);
  });
  const hasStrayId = strays.some((index) => ID_MARKER.test(lines[index] ?? ''));
  const isIdMissing = givenStatus !== undefined && !givenId && !hasStrayId;

  if (givenStatus === undefined)
    report(heading.line, `${name} needs "**Status:** pending" as the first line under its heading.`);
  else if (!status) report(top + at, 'A status is exactly "pending", "in progress" or "done", in lowercase.');
  if (isIdMissing) report(top + at, `${name} has no ID. "jg-agent-hq plan check --fix" gives it one.`);
  else if (givenStatus !== undefined && givenId && !id) report(top + at + 1, 'A milestone ID is a UUID.');
  for (const index of givenStatus === undefined ? [] : strays)
    report(
      top + index,
      'A milestone has one status line, and one ID line directly below it. This line is out of place.',
    );

  const next = lines.slice(at + (givenId === undefined ? 1 : 2)).find((line) => line.trim() !== '');
  const criteria =
    markedValue(next, CRITERIA_MARKER)
      ?.toUpperCase()
      .split(/[\s,;.]+/)
      .filter(Boolean) ?? null;
  const text = lines.filter((_line, index) => !(index === at && status) && !(index === at + 1 && id)).join('');
  return { ...heading, id, status, statusLine: top + at, idLine: top + at + 1, isIdMissing, criteria, text };
}
