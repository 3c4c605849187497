// `coordination.json` is a copy of the ledger's record that travels with the plan. Agents and Git can write it, so
// whatever it has beyond the ledger is only a claim, which counts once a person here accepts it.

import { isDeepStrictEqual } from 'node:util';
import { cutText } from '../../../shared/base/text.ts';
import { PLAN_LIMITS } from '../../contracts/limits.ts';
import type { IPlanClaim, IPlanDisagreement } from '../../contracts/plans/records.ts';
import { isSameRevision } from '../../contracts/plans/revision.ts';
import type { IOperatorEvent, IPlanCompletion, IPlanRevision } from '../../contracts/plans/values.ts';
import type { ICoordination } from './coordination.ts';
import type { IPlanReading } from './reading.ts';

/** These limits bound how much of the ledger's record a `coordination.json` can fill. */
const MAX_COPIED_HISTORY = 512;
const MAX_KIND_CHARACTERS = 64;

export interface IClaims {
  plan: ICoordination['approvals']['plan'];
  sequence: ICoordination['approvals']['sequence'];
  completions: IPlanCompletion[];
}

/**
 * The completions, and the approvals of the plan's present text, that `coordination.json` has and `recorded` lacks.
 * While the plan cannot be read, every approval is taken to be of its present text.
 */
export function claimsOf({ copy, contract }: IPlanReading, recorded: ICoordination): IClaims {
  const approvalOf = (subject: 'plan' | 'sequence'): IClaims['plan'] => {
    const claimed = copy?.approvals[subject];
    if (!claimed) return null;
    const isSameText = (other: IPlanRevision | undefined): boolean =>
      subject === 'plan' ? other?.planDigest === claimed.revision.planDigest : isSameRevision(other, claimed.revision);
    const isOfPresentText = !contract || isSameText(contract.revision);
    return isOfPresentText && !isSameText(recorded.approvals[subject]?.revision) ? claimed : null;
  };
  const keyOf = ({ event, milestoneId, contractDigest }: IPlanCompletion): string =>
    `${event.id} ${milestoneId} ${contractDigest}`;
  const known = new Set(recorded.completions.map(keyOf));
  return {
    plan: approvalOf('plan'),
    sequence: approvalOf('sequence'),
    completions: copy?.completions.filter((each) => !each.isReopened && !known.has(keyOf(each))) ?? [],
  };
}

export function listClaims({ plan, sequence, completions }: IClaims): IPlanClaim[] {
  return [
    ...(plan ? [{ kind: 'approve-plan', event: plan.event } as const] : []),
    ...(sequence ? [{ kind: 'approve-sequence', event: sequence.event } as const] : []),
    ...completions.map(({ event, milestoneId, checks }) => ({ kind: 'complete', event, milestoneId, checks }) as const),
  ];
}

/** Describes how `coordination.json` differs from the ledger. Null when they agree, or the file is unreadable. */
export function disagreementOf(reading: IPlanReading): IPlanDisagreement | null {
  const { copy, coordination, files } = reading;
  if (!copy || isDeepStrictEqual(copy, coordination)) return null;
  const claims = listClaims(claimsOf(reading, coordination));
  const sha256 = files['coordination.json']?.sha256 ?? null;
  const message =
    claims.length > 0
      ? 'coordination.json has decisions that were not made here, and they do not count. "jg-agent-hq plan accept" shows them and asks, and "jg-agent-hq plan reject" discards them.'
      : `coordination.json ${sha256 ? 'differs from what was decided here' : 'is missing'}, which changes nothing. The next decision, or "jg-agent-hq plan reject", writes it again.`;
  return { message, sha256, claims };
}

/**
 * Copies the history entries of `coordination.json` into the ledger's record, so that rewriting the file keeps them.
 * They grant nothing.
 */
export function withCopiedHistory(recorded: ICoordination, copy: ICoordination | null): ICoordination {
  const known = new Set(recorded.history.map(({ event }) => event.id));
  const room = MAX_COPIED_HISTORY - recorded.history.filter(({ isFromFile }) => isFromFile).length;
  const copied = (copy?.history ?? [])
    .filter(({ event }) => !known.has(event.id))
    .slice(0, room)
    .map((entry) => ({ ...entry, kind: cutText(entry.kind, MAX_KIND_CHARACTERS), isFromFile: true as const }));
  return { ...recorded, history: [...recorded.history, ...copied] };
}

/**
 * Keeps only those decisions of a `coordination.json` that the given actions made. It is for a plan from before the
 * ledger stored decisions.
 */
export function decidedBy(actionIds: ReadonlySet<string>, copy: ICoordination): ICoordination {
  const own = <Entry extends { event: IOperatorEvent }>(entry: Entry | null): Entry | null =>
    entry && actionIds.has(entry.event.id) ? entry : null;
  return {
    ...copy,
    approvals: { plan: own(copy.approvals.plan), sequence: own(copy.approvals.sequence) },
    finalization: own(copy.finalization),
    authorization: own(copy.authorization),
    revising: own(copy.revising),
    completions: copy.completions.filter(own),
    history: copy.history.filter(own).slice(-PLAN_LIMITS.records),
  };
}
