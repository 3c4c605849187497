import { revealedLine } from '../../../shared/base/revealed.ts';
import type { IMilestone, IPlanClaim } from './records.ts';

/**
 * Describes a decision that `coordination.json` has and the ledger lacks, in one sentence for a person, with any
 * invisible characters spelled out.
 */
export function describeClaim(claim: IPlanClaim, milestones: readonly IMilestone[]): string {
  const { operatorId, recordedAt } = claim.event;
  const by = `by "${operatorId}" on ${new Date(recordedAt).toLocaleString('sv')}`;
  if (claim.kind !== 'complete')
    return revealedLine(`${claim.kind === 'approve-plan' ? 'The plan was' : 'The milestones were'} approved ${by}.`);
  const milestone = milestones.find(({ id }) => id === claim.milestoneId);
  const work = claim.milestoneId === null ? 'The plan' : `Milestone ${milestone?.ordinal ?? claim.milestoneId}`;
  const checks = claim.checks.map(({ command }) => command).join('; ') || 'nothing';
  return revealedLine(`${work} was completed ${by}, and checked with: ${checks}`);
}
