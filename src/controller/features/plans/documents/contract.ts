import { invalidRequest } from '../../../../shared/base/errors.ts';
import type { IPlanProblem } from '../../../contracts/plans/records.ts';
import type { IPlanRevision } from '../../../contracts/plans/values.ts';
import { staleBinding } from './binding.ts';
import { digestPlan } from './digest.ts';
import { type IMetadata, toJsonValue } from './front-matter.ts';
import { normalize } from './lines.ts';
import { type IPlanDocument, parsePlan } from './plan.ts';
import { type ISequenceDocument, parseSequence } from './sequence.ts';

/** A plan's two documents, read together. */
export interface IContract {
  plan: IPlanDocument;
  sequence: ISequenceDocument | null;
  revision: IPlanRevision;
  /**
   * The problems that keep `milestones.md` from being finalized, other than that it was written for another version of
   * the plan.
   */
  sequenceProblems: IPlanProblem[];
  staleBinding: IPlanProblem | null;
}

export interface IPlanSources {
  /** `plan.md` after its front matter. */
  body: string;
  metadata: Record<string, unknown>;
  /** The whole of `milestones.md`, or null. */
  milestones?: string | null | undefined;
}

function checkCoverage({ criteria }: IPlanDocument, { milestones, overview }: ISequenceDocument): IPlanProblem[] {
  const problems: IPlanProblem[] = [];
  const report = (line: number, message: string): void => void problems.push({ file: 'milestones.md', line, message });
  if (!overview)
    report(1, 'The file needs a "## Overview" section with a table, whose columns are "#" and "Milestone".');
  else if (overview.rowCount !== milestones.length)
    report(
      overview.line,
      `The Overview needs a row for each milestone. It has ${overview.rowCount}, for ${milestones.length}.`,
    );
  for (const { ordinal, line, criteria: labels } of milestones) {
    const unknown = labels?.find((label) => !criteria.has(label));
    if (!labels?.length)
      report(line + 1, `Milestone ${ordinal} needs a line such as "**Acceptance criteria:** AC1, AC2" below its ID.`);
    else if (unknown)
      report(line + 1, `Milestone ${ordinal} names ${unknown.slice(0, 32)}, which is no criterion of plan.md.`);
  }
  const covered = new Set(milestones.flatMap((each) => each.criteria ?? []));
  for (const [label, line] of criteria)
    if (!covered.has(label)) problems.push({ file: 'plan.md', line, message: `No milestone covers ${label}.` });
  return problems;
}

/** Parses both documents from their raw text, including any BOM and line ends. */
export function parseContract(planSource: string, milestonesSource: string | null): IContract {
  const plan = parsePlan(normalize(planSource));
  const sequence = milestonesSource === null ? null : parseSequence(normalize(milestonesSource));
  return {
    plan,
    sequence,
    revision: { planDigest: plan.digest, breakdownDigest: sequence?.digest ?? null },
    sequenceProblems: sequence ? [...sequence.problems, ...(plan.isChecked ? checkCoverage(plan, sequence) : [])] : [],
    staleBinding: sequence?.binding ? staleBinding(plan, sequence.binding) : null,
  };
}

export function allProblems({ plan, sequenceProblems, staleBinding }: IContract): IPlanProblem[] {
  return [...plan.problems, ...sequenceProblems, ...(staleBinding ? [staleBinding] : [])];
}

/**
 * The digests that approvals name. Every character counts, line ends too: the controller drops a BOM and turns line
 * ends into line feeds before it calls this. Administrative fields and the order of keys do not count.
 *
 * @example
 * const { planDigest } = computePlanRevision({ body: '# Plan\n', metadata: { id: 'plan' }, milestones: null });
 */
export function computePlanRevision({ body, metadata, milestones = null }: IPlanSources): IPlanRevision {
  if (typeof body !== 'string' || (milestones !== null && typeof milestones !== 'string'))
    throw invalidRequest('body must be text, and milestones text or null.');
  if (typeof metadata !== 'object' || metadata === null || Array.isArray(metadata))
    throw invalidRequest('metadata must be an object.');
  let fields: IMetadata;
  try {
    fields = toJsonValue(metadata) as IMetadata;
  } catch (error) {
    throw invalidRequest(`metadata ${(error as Error).message}.`);
  }
  return {
    planDigest: digestPlan(body, fields),
    breakdownDigest: milestones === null ? null : parseSequence(milestones).digest,
  };
}
