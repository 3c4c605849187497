import type { IPlanBlocker, IPlanProblem, IPlanStatus } from '../../contracts/plans/records.ts';
import { isSameRevision } from '../../contracts/plans/revision.ts';
import type { IPlanCompletion, IPlanState } from '../../contracts/plans/values.ts';
import type { ICoordination } from './coordination.ts';
import type { IContract } from './documents/contract.ts';
import type { IParsedMilestone } from './documents/milestone.ts';
import { describeProblem, describeProblems } from './documents/problems.ts';

export const REVISING: IPlanBlocker = {
  reason: 'revising',
  message: 'The plan is being revised. Once it is right, run "jg-agent-hq plan approve".',
};

/** The state of a plan, derived from its documents and the decisions about them. */
export interface IPlanAssessment {
  state: IPlanState;
  /** What prevents authorization, most urgent first. Empty when the plan can be authorized. */
  blockers: IPlanBlocker[];
  approvals: IPlanStatus['approvals'];
  isFinalized: boolean;
  /** The evidence for all that is done, by milestone ID, or under null for a plan without milestones. */
  completed: Map<string | null, IPlanCompletion>;
  /** One problem for each `done` status that has no evidence. */
  unproved: IPlanProblem[];
}

function completedWork({ plan, sequence }: IContract, { completions }: ICoordination): IPlanAssessment['completed'] {
  const marked = new Set(sequence?.milestones.flatMap(({ id, status }) => (status === 'done' && id) || []));
  const counts = ({ milestoneId, contractDigest, isReopened }: IPlanCompletion): boolean =>
    !isReopened && (milestoneId === null ? !sequence && contractDigest === plan.digest : marked.has(milestoneId));
  return new Map(completions.filter(counts).map((completion) => [completion.milestoneId, completion]));
}

function progressState({ plan, sequence }: IContract, completed: IPlanAssessment['completed']): IPlanState {
  if (completed.size === (sequence?.milestones.length ?? 1)) return 'completed';
  const hasBegun =
    sequence?.milestones.some(({ status }) => status !== 'pending') ?? plan.metadata.status === 'in progress';
  return hasBegun ? 'in-progress' : 'ready';
}

function unprovedMarker({ ordinal, statusLine }: IParsedMilestone): IPlanProblem {
  const message = `Milestone ${ordinal} is marked done, but no check is recorded for it. Set it back to pending, or run "jg-agent-hq plan complete --milestone ${ordinal} --check COMMAND".`;
  return { file: 'milestones.md', line: statusLine + 1, message };
}

export function assess(contract: IContract, coordination: ICoordination): IPlanAssessment {
  const { plan, sequence, revision, sequenceProblems, staleBinding } = contract;
  const { finalization, revising, approvals: given } = coordination;
  const isFinalized = isSameRevision(finalization?.revision, revision);
  const isSequenceApproved = isFinalized && !staleBinding && isSameRevision(given.sequence?.revision, revision);
  const approvals = {
    plan: given.plan?.revision.planDigest === plan.digest ? given.plan.event : null,
    sequence: (isSequenceApproved && given.sequence?.event) || null,
  };
  const completed = completedWork(contract, coordination);
  const found: [IPlanState, IPlanBlocker][] = [];
  const block = (state: IPlanState, reason: IPlanBlocker['reason'], message: string): void =>
    void found.push([state, { reason, message }]);

  if (revising) found.push(['revising', REVISING]);
  else if (finalization && !isFinalized) {
    const file = finalization.revision.planDigest === plan.digest ? 'milestones.md' : 'plan.md';
    const change = file === 'plan.md' || sequence ? 'changed' : 'was deleted';
    block(
      'blocked',
      'contract-changed',
      `${file} ${change} after the plan was finalized. "jg-agent-hq plan approve" shows how.`,
    );
  }
  if (plan.problems.length > 0) block('needs-plan-approval', 'nonconforming', describeProblems(plan.problems));
  if (!approvals.plan)
    block(
      'needs-plan-approval',
      'plan-unapproved',
      'The plan is not approved as it stands. Run "jg-agent-hq plan approve".',
    );
  if (sequenceProblems.length > 0) block('needs-breakdown', 'nonconforming', describeProblems(sequenceProblems));
  if (staleBinding) block('needs-breakdown', 'stale-binding', describeProblem(staleBinding));
  if (sequence && !isFinalized)
    block('needs-breakdown', 'not-finalized', 'The milestones are not finalized as they stand.');
  if (sequence && !approvals.sequence)
    block('needs-sequence-approval', 'sequence-unapproved', 'The milestones are not approved as they stand.');
  const unproved = (sequence?.milestones ?? [])
    .filter(({ id, status }) => status === 'done' && !completed.has(id))
    .map(unprovedMarker);
  // Report a `done` status only if the plan has no completion at all. Otherwise the controller may have written that
  // status itself, for an earlier text of the plan.
  if (!sequence && plan.metadata.status === 'done' && coordination.completions.length === 0) {
    const message =
      'The plan is marked done, but no check is recorded for it. Set it back to pending, or run "jg-agent-hq plan complete --check COMMAND".';
    unproved.push({ file: 'plan.md', line: plan.statusLine, message });
  }
  if (unproved.length > 0) block('blocked', 'done-without-evidence', describeProblems(unproved));
  const state = found[0]?.[0] ?? progressState(contract, completed);
  return { state, blockers: found.map(([, blocker]) => blocker), approvals, isFinalized, completed, unproved };
}
