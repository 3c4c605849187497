import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { IMemberSummary } from './records.ts';

/** A member by its ID or its name, or by a role that only it has. */
export function findMember(all: readonly IMemberSummary[], given: string): IMemberSummary {
  const wanted = given.trim().toLowerCase();
  const members = all.filter(({ state }) => state !== 'revoked');
  const byRole = members.filter(({ role }) => role.toLowerCase() === wanted);
  const byName = members.filter(({ agentId, name }) => agentId === wanted || name === wanted);
  const [found, another] = new Set([...byName, ...byRole]);
  if (found && !another) return found;
  const known = members
    .slice(0, 16)
    .map(({ name, role }) => `${name} (${role})`)
    .join(', ');
  if (another) throw invalidRequest(`"${wanted}" stands for several members. Give an agentId. The task has: ${known}.`);
  throw new HqError('JG_AGENT_HQ_NOT_FOUND', `The task has no such member. It has: ${known || 'none'}.`);
}
