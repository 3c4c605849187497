// Reads what a workflow needs from a plan's status and milestones.

import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { IMilestone, IPlanStatus } from '../../contracts/plans/records.ts';
import type { IPlanRevision } from '../../contracts/plans/values.ts';

/**
 * The shortest prefix of a milestone's ID that is accepted. A shorter one could be mistaken for a milestone's number.
 */
const MIN_ID_PREFIX = 4;

/** Finds a milestone by its number, its ID or the start of its ID. */
export function findMilestone(milestones: readonly IMilestone[], given: string | number): IMilestone {
  const wanted = String(given).trim().toLowerCase();
  const numbered = milestones.find(({ ordinal }) => wanted !== '' && ordinal === Number(wanted));
  if (numbered) return numbered;
  const [found, another] = milestones.filter(({ id }) => wanted.length >= MIN_ID_PREFIX && id?.startsWith(wanted));
  if (another) throw invalidRequest(`More than one milestone's ID starts with "${wanted}". Give more of it.`);
  if (found) return found;
  throw new HqError('JG_AGENT_HQ_NOT_FOUND', `The plan has no milestone "${given}". See "jg-agent-hq plan status".`);
}

/**
 * Gives the plan's revision, or throws what blocks the plan. A blocker whose `reason` equals the argument `excused` is
 * ignored.
 */
export function requireUnblocked({ blockers, revision, disagreement }: IPlanStatus, excused?: string): IPlanRevision {
  const blocker = blockers.find(({ reason }) => reason !== excused);
  if (revision && !blocker) return revision;
  const message = [blocker?.message, disagreement?.message].filter(Boolean).join(' ');
  throw new HqError('JG_AGENT_HQ_PLAN_CLOSED', message, { reason: blocker?.reason });
}
