import { cutText } from '../../../../shared/base/text.ts';
import type { IPlanProblem } from '../../../contracts/plans/records.ts';
import { digestPlan } from './digest.ts';
import { type IFrontMatter, type IMetadata, readFrontMatter } from './front-matter.ts';
import { headingText, type IBlock, outline, sectionOf } from './outline.ts';

const CRITERION = /^(?:\[[ x]\] +)?\**(AC\d+)\**:/i;
const TITLE_CHARACTERS = 256;

export interface IPlanDocument {
  metadata: IMetadata;
  digest: string;
  id: string | null;
  title: string | null;
  /** The line of the status field, from 1. */
  statusLine: number;
  /** Whether the plan declares protocol 0.2. */
  isChecked: boolean;
  /** The line of each acceptance criterion, by its label in capitals. */
  criteria: Map<string, number>;
  /** Reports an empty plan, and each violation of the protocol that the plan declares. */
  problems: IPlanProblem[];
}

function checkProtocol(front: IFrontMatter, blocks: IBlock[], plan: IPlanDocument): void {
  const { revision } = front.metadata;
  const report = (line: number, message: string): void => void plan.problems.push({ file: 'plan.md', line, message });
  const top = front.bodyStart + 1;
  if (!plan.id) report(front.lineOf('id'), 'The front matter needs an "id".');
  if (!Number.isInteger(revision) || Number(revision) < 1)
    report(front.lineOf('revision'), 'The front matter needs a "revision", a whole number from 1.');
  if (!plan.title) report(top, 'The plan needs a title, as "# Title".');
  if (!sectionOf(blocks, 'Goal')?.length) report(top, 'The plan needs a "## Goal" section that is not empty.');
  const items = sectionOf(blocks, 'Acceptance criteria')?.flatMap(({ kind, parts }) => (kind === 'list' ? parts : []));
  if (!items?.length) report(top, 'The plan needs a "## Acceptance criteria" section with a list, as "- AC1: …".');
  for (const { text, line } of items ?? []) {
    const label = text.match(CRITERION)?.[1]?.toUpperCase();
    if (!label) report(top + line, 'An acceptance criterion starts with its label, as "AC1:".');
    else if (plan.criteria.has(label)) report(top + line, `${label} is also on line ${plan.criteria.get(label)}.`);
    else plan.criteria.set(label, top + line);
  }
}

/** Parses `plan.md`. Throws only if its front matter is unreadable or its nesting is too deep. */
export function parsePlan(text: string): IPlanDocument {
  const front = readFrontMatter('plan.md', text);
  const { metadata } = front;
  const blocks = outline('plan.md', front);
  const heading = blocks.find(({ kind, depth }) => kind === 'heading' && depth === 1);
  const plan: IPlanDocument = {
    metadata,
    digest: digestPlan(front.body.join(''), metadata),
    id: typeof metadata.id === 'string' || typeof metadata.id === 'number' ? String(metadata.id) : null,
    title: heading ? cutText(headingText(heading), TITLE_CHARACTERS) : null,
    statusLine: front.lineOf('status'),
    // YAML reads an unquoted 0.2 as a number.
    isChecked: metadata.protocol === '0.2' || metadata.protocol === 0.2,
    criteria: new Map(),
    problems: [],
  };
  if (plan.isChecked) checkProtocol(front, blocks, plan);
  else if (!/[\p{L}\p{N}]/u.test(front.body.join(''))) {
    const message = 'The plan is empty. Write what is to be done.';
    plan.problems.push({ file: 'plan.md', line: front.bodyStart + 1, message });
  }
  return plan;
}
