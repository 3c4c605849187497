import { HqError } from '../../../../shared/base/errors.ts';
import { PLAN_LIMITS } from '../../../contracts/limits.ts';
import type { IPlanFileName, IPlanProblem } from '../../../contracts/plans/records.ts';

export function describeProblem({ file, line, message }: IPlanProblem): string {
  return `${file}:${line}: ${message}`;
}

/** The first problem, and how many more there are. */
export function describeProblems([first, ...others]: readonly IPlanProblem[]): string {
  const more = others.length > 0 ? ` There are ${others.length} more. Run "jg-agent-hq plan check".` : '';
  return first ? describeProblem(first) + more : '';
}

export class PlanInvalid extends HqError {
  readonly problems: readonly IPlanProblem[];

  constructor(problems: readonly IPlanProblem[]) {
    const issues = problems
      .slice(0, PLAN_LIMITS.listed)
      .map(({ file, line, message }) => ({ path: `${file}:${line}`, message }));
    super('JG_AGENT_HQ_PLAN_INVALID', describeProblems(problems), { issues });
    this.problems = problems;
  }
}

export function invalidFile(file: IPlanFileName, message: string, line: number = 1): PlanInvalid {
  return new PlanInvalid([{ file, line, message }]);
}
