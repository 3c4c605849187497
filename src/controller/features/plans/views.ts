import { HqError } from '../../../shared/base/errors.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import { LIMITS, PLAN_LIMITS } from '../../contracts/limits.ts';
import type { IPlanCommand } from '../../contracts/plans/commands.ts';
import type {
  IMilestone,
  IPlanAuthorization,
  IPlanResults,
  IPlanRevising,
  IPlanStatus,
} from '../../contracts/plans/records.ts';
import { disagreementOf } from './claims.ts';
import { allProblems } from './documents/contract.ts';
import { normalize } from './documents/lines.ts';
import { PlanInvalid } from './documents/problems.ts';
import type { IObservation } from './keeper.ts';
import { blockersOf, type IReadablePlan, requireReadable } from './reading.ts';
import { COMPLETED, RESTARTED, REVOKED, writePending } from './refusals.ts';

function authorizationOf({ reading, view: { record } }: IObservation): IPlanAuthorization | null {
  const recorded = reading.coordination.authorization;
  if (!recorded) return null;
  const { event, mode, milestoneIds, revision, isRevoked } = recorded;
  const gate = record?.gate?.authorizationId === event.id ? record.gate : null;
  const isActive = Boolean(gate?.openIds.length);
  const assumed = { ...(gate ? COMPLETED : isRevoked ? REVOKED : RESTARTED), interruptedActionIds: [] };
  const { reason, message, interruptedActionIds } =
    record?.closure?.authorizationId === event.id ? record.closure : assumed;
  return {
    id: event.id,
    mode,
    milestoneIds,
    revision,
    isActive,
    closure: isActive ? null : { reason, message, interruptedActionIds },
  };
}

function revisingOf({ reading, view }: IObservation): IPlanRevising | null {
  const { revising, checkpoint } = reading.coordination;
  if (!revising || !checkpoint) return null;
  const { event, invocationId, skill } = revising;
  const lease = view.record?.lease;
  return {
    revisionId: event.id,
    invocationId,
    skill,
    lease: lease?.state ?? 'expired',
    detail: lease?.detail ?? null,
    checkpoint,
  };
}

function unmatchedEvidence({ reading: { coordination, contract } }: IObservation): IPlanStatus['unmatchedEvidence'] {
  const ids = new Set(contract?.sequence?.milestones.map(({ id }) => id));
  return ((contract && coordination.completions) ?? []).flatMap(({ milestoneId, isReopened, event }) =>
    milestoneId && !isReopened && !ids.has(milestoneId) ? { milestoneId, completionId: event.id } : [],
  );
}

export function statusOf(observation: IObservation): IPlanStatus {
  const { reading, view } = observation;
  const { directory, files, contract, coordination, assessment, failure } = reading;
  const { pendingActionId, threads } = view;
  const milestones = contract?.sequence?.milestones ?? [];
  const finalized = coordination.finalization;
  const problems = contract ? allProblems(contract) : failure instanceof PlanInvalid ? failure.problems : [];
  return {
    directory,
    planId: contract?.plan.id ?? null,
    title: contract?.plan.title ?? null,
    state: pendingActionId ? 'blocked' : (assessment?.state ?? (coordination.revising ? 'revising' : 'blocked')),
    revision: contract?.revision ?? null,
    hashes: { plan: files['plan.md']?.sha256 ?? null, milestones: files['milestones.md']?.sha256 ?? null },
    approvals: assessment?.approvals ?? { plan: null, sequence: null },
    finalization: finalized
      ? {
          event: finalized.event,
          revision: finalized.revision,
          sha256: finalized.sha256,
          isCurrent: assessment?.isFinalized ?? false,
        }
      : null,
    skillsBinding: contract?.staleBinding ? 'stale' : contract?.sequence?.binding ? 'current' : 'none',
    blockers: [...(pendingActionId ? [writePending(pendingActionId)] : []), ...blockersOf(reading)],
    problems: problems.slice(0, PLAN_LIMITS.listed),
    disagreement: disagreementOf(reading),
    milestoneCount: milestones.length,
    completedCount: assessment?.completed.size ?? 0,
    nextMilestoneId: milestones.find(({ id }) => !assessment?.completed.has(id))?.id ?? null,
    authorization: authorizationOf(observation),
    revising: revisingOf(observation),
    unmatchedEvidence: unmatchedEvidence(observation),
    pendingActionId,
    threads,
  };
}

/** Returns a page of milestones. A cursor is valid only for the same plan, page size and content of `milestones.md`. */
export function milestonesOf(
  { directory, files, contract, coordination, assessment }: IReadablePlan,
  { limit = LIMITS.defaultPageSize, cursor }: IPlanCommand<'milestones'>,
): IPlanResults['milestones'] {
  const { revision, sequence } = contract;
  const seal = (index: number): string =>
    `${sha256(JSON.stringify([directory, limit, revision, files['milestones.md']?.sha256, index])).slice(0, 16)}-${index}`;
  const start = Number(cursor?.split('-')[1] ?? 0);
  if (cursor !== undefined && cursor !== seal(start))
    throw new HqError(
      'JG_AGENT_HQ_CURSOR_INVALID',
      'The plan has changed, or the cursor is from another query. Start again without it.',
    );
  const all = sequence?.milestones ?? [];
  const proved = new Set(
    coordination.completions.flatMap(({ milestoneId, isReopened }) => (isReopened ? [] : milestoneId)),
  );
  const data = all.slice(start, start + limit).map(({ id, ordinal, title, status, line, digest, text }): IMilestone => {
    const completion = id ? assessment.completed.get(id) : undefined;
    const credit = {
      isCompleted: completion !== undefined,
      isChangedSinceCompletion:
        completion !== undefined &&
        (completion.contractDigest !== digest || completion.revision.planDigest !== revision.planDigest),
      isUnmarked: !completion && id !== null && proved.has(id),
    };
    return { id, ordinal, title, status, ...credit, line: line + 1, digest, text };
  });
  return { data, nextCursor: start + limit < all.length ? seal(start + limit) : null, revision };
}

export function reviewOf(observation: IObservation): IPlanResults['review'] {
  const { files, coordination } = requireReadable(observation.reading);
  const { approvals, texts } = coordination;
  const plan = files['plan.md'] ? normalize(files['plan.md'].source) : null;
  const milestones = files['milestones.md'] ? normalize(files['milestones.md'].source) : null;
  const approved = {
    plan: texts[approvals.plan?.revision.planDigest ?? ''] ?? null,
    milestones: texts[approvals.sequence?.revision.breakdownDigest ?? ''] ?? null,
  };
  return { status: statusOf(observation), current: { plan, milestones }, approved };
}
