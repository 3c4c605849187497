import type { HqClient } from '../../../controller/client/sdk/client.ts';
import type { Plan } from '../../../controller/client/sdk/plan.ts';
import type { IMilestone, IPlanStatus } from '../../../controller/contracts/plans/records.ts';
import type { IPlanRevision } from '../../../controller/contracts/plans/values.ts';
import { HqError } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';
import { withClient } from '../common/client.ts';
import { planDirectory } from './directory.ts';

export function withPlan<Value>(
  invocation: Invocation,
  work: (plan: Plan, hq: HqClient) => Promise<Value>,
): Promise<Value> {
  const directory = planDirectory(invocation);
  const operatorId = invocation.text('operator') ?? (process.env.USER || undefined);
  const source = { kind: 'user-action', reference: `jg-agent-hq ${invocation.name}` } as const;
  return withClient(invocation, (hq) => work(hq.plans.at(directory, { operatorId, source }), hq));
}

export function findMilestone(milestones: readonly IMilestone[], given: string): IMilestone {
  const wanted = given.trim().toLowerCase();
  const found = milestones.find(({ id, ordinal }) => id === wanted || (wanted !== '' && ordinal === Number(wanted)));
  if (found) return found;
  throw new HqError('JG_AGENT_HQ_NOT_FOUND', `The plan has no milestone "${given}". See "jg-agent-hq plan status".`);
}

/** The plan's revision, or else the error of what blocks it. */
export function requireUnblocked({ blockers, revision, disagreement }: IPlanStatus, excused?: string): IPlanRevision {
  const blocker = blockers.find(({ reason }) => reason !== excused);
  if (revision && !blocker) return revision;
  const message = [blocker?.message, disagreement?.message].filter(Boolean).join(' ');
  throw new HqError('JG_AGENT_HQ_PLAN_CLOSED', message, { reason: blocker?.reason });
}
