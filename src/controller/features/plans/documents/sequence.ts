import { PLAN_LIMITS as LIMITS } from '../../../contracts/limits.ts';
import type { IPlanProblem } from '../../../contracts/plans/records.ts';
import { type ISkillsBinding, readBinding } from './binding.ts';
import { digestOf } from './digest.ts';
import { readFrontMatter } from './front-matter.ts';
import { HEADING, ID_MARKER, type IParsedMilestone, type IReport, readMilestone } from './milestone.ts';
import { headingText, type IBlock, outline, sectionOf, startsSection } from './outline.ts';
import { invalidFile } from './problems.ts';
import { checkUnclosed } from './unclosed.ts';

/** A table with any other column says something of its own, and so counts as a requirement. */
const OVERVIEW_COLUMNS = ['#', 'no', 'no.', 'milestone', 'title', 'status', 'id', 'milestone id'];
const HEADER_LINES = 2;

export interface ISequenceMilestone extends IParsedMilestone {
  digest: string;
}

export interface ISequenceDocument {
  digest: string;
  /** The digest of the text outside the milestones, since that text applies to every milestone. */
  sharedDigest: string;
  binding: ISkillsBinding | null;
  milestones: ISequenceMilestone[];
  /** The overview table, if there is one. `line` counts from 1. */
  overview: { line: number; rowCount: number } | null;
  /** Structural problems. Any one of them prevents finalizing `milestones.md`. */
  problems: IPlanProblem[];
}

function linesOf({ start, end }: Pick<IBlock, 'start' | 'end'>): number[] {
  return Array.from({ length: end - start }, (_unused, index) => start + index);
}

/**
 * Finds the overview table's own lines. Adjoining prose and surplus cells, which Markdown would absorb, remain
 * requirements.
 */
function overviewLines(blocks: readonly IBlock[], body: readonly string[]): number[] {
  const table = sectionOf(blocks, 'Overview')?.find(({ kind }) => kind === 'table');
  if (!table?.parts.every(({ text }) => OVERVIEW_COLUMNS.includes(text.toLowerCase()))) return [];
  const isRow = (line: number): boolean => {
    const [before, ...cells] = (body[line] ?? '').trim().split(/(?<!\\)\|/);
    return before === '' && cells.length > 0 && cells.slice(table.parts.length).join('') === '';
  };
  return isRow(table.start) ? linesOf(table).filter((line, index) => index < HEADER_LINES || isRow(line)) : [];
}

function isMilestoneHeading(block: IBlock): boolean {
  return block.depth === 2 && block.end === block.start + 1 && HEADING.test(headingText(block));
}

function checkOrder(milestones: readonly IParsedMilestone[], report: IReport): void {
  const owners = new Map<string | null, number>();
  for (const [index, { id, ordinal, line, idLine }] of milestones.entries()) {
    const previous = milestones[index - 1]?.ordinal ?? -1;
    if (ordinal <= previous) report(line, `Milestone ${ordinal} follows milestone ${previous}. The numbers must rise.`);
    if (id && owners.has(id))
      report(
        idLine,
        `Milestone ${owners.get(id)} has this ID too. Delete this line, then run "jg-agent-hq plan check --fix".`,
      );
    else owners.set(id, ordinal);
  }
}

/** Parses `milestones.md`. Throws only for unreadable front matter, too deep nesting or too many milestones. */
export function parseSequence(text: string): ISequenceDocument {
  const file = 'milestones.md';
  const front = readFrontMatter(file, text);
  const { body, bodyStart } = front;
  const { binding, metadata } = readBinding(front);
  const blocks = outline(file, front);
  const problems: IPlanProblem[] = [];
  const report: IReport = (line, message) => void problems.push({ file, line: line + 1, message });
  const paragraphLines = new Set(
    blocks.flatMap((block) => (block.kind === 'paragraph' ? linesOf(block) : [])).map((line) => bodyStart + line),
  );
  const overview = overviewLines(blocks, body);
  const derived = new Set(overview);
  const shared: string[] = [];
  const milestones: IParsedMilestone[] = [];
  let sharedStart = 0;
  const share = (end: number): void => {
    const lines = linesOf({ start: sharedStart, end }).filter((line) => !derived.has(line));
    for (const line of lines) {
      if (paragraphLines.has(bodyStart + line) && ID_MARKER.test(body[line] ?? ''))
        report(bodyStart + line, 'This ID is under no heading of the form "## Milestone 1: Title".');
    }
    shared.push(lines.map((line) => body[line]).join(''));
  };

  // Skip false headings: Markdown reads a milestone's status line as a heading if a `---` line follows directly under
  // it.
  const sections = blocks.filter((block) => startsSection(block) && !/^\*\*status:/i.test(headingText(block)));
  for (const [index, block] of sections.entries()) {
    if (!isMilestoneHeading(block)) continue;
    if (milestones.length === LIMITS.milestones)
      throw invalidFile(file, `There are more than ${LIMITS.milestones} milestones.`, bodyStart + block.start + 1);
    const [, ordinal, title = ''] = headingText(block).match(HEADING) ?? [];
    share(block.start);
    sharedStart = sections[index + 1]?.start ?? body.length;
    const heading = { ordinal: Number(ordinal), title, line: bodyStart + block.start };
    milestones.push(readMilestone(heading, body.slice(block.end, sharedStart), paragraphLines, report));
  }
  share(body.length);
  for (const block of blocks) {
    const resembles = (block.depth === 2 ? /^milestone\s*\d/i : /^milestone\s*\d+\s*:/i).test(headingText(block));
    if (resembles && !isMilestoneHeading(block))
      report(bodyStart + block.start, 'A milestone\'s heading has the form "## Milestone 1: Title".');
  }
  if (milestones.length === 0)
    report(bodyStart, 'There is no milestone. Add "## Milestone 1: Title", or delete this file.');
  checkOrder(milestones, report);
  checkUnclosed(blocks, body, (line, message) => report(bodyStart + line, message));

  const sharedDigest = digestOf('shared', metadata, shared.join(''));
  const digested = milestones.map((each) => ({
    ...each,
    digest: digestOf('milestone', each.id, each.title, each.text, sharedDigest),
  }));
  const [overviewStart] = overview;
  return {
    digest: digestOf(
      'sequence',
      metadata,
      shared,
      digested.map(({ digest }) => digest),
    ),
    sharedDigest,
    binding,
    milestones: digested,
    overview:
      overviewStart === undefined
        ? null
        : { line: bodyStart + overviewStart + 1, rowCount: overview.length - HEADER_LINES },
    problems: problems.sort((a, b) => a.line - b.line),
  };
}
