import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isInside, isInsideAny } from '../../../../shared/node/files.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IGrant, ITask } from '../../../contracts/tasks/records.ts';
import type { IPermissions, IReach, IScope, ITaskPolicy } from '../../../contracts/tasks/values.ts';
import { findThread } from '../../../core/store.ts';
import { GRANTS, type IMemberRecord, type IRequestRecord } from './rows.ts';

export function pathOf({ workspaceRoot, pathPrefix }: IScope): string {
  return join(workspaceRoot, pathPrefix);
}

/** Whether one scope lies inside another. A scope in another workspace never does, even where the paths nest. */
function isWithin(inner: IScope, outer: IScope): boolean {
  return isInside(outer.workspaceRoot, inner.workspaceRoot) && isInside(pathOf(outer), pathOf(inner));
}

/** The first thing that `wanted` has and `allowed` lacks, in words. Null when there is none. */
export function excessOf(wanted: IReach, allowed: IReach): string | null {
  const effect = wanted.effects.find((each) => !allowed.effects.includes(each));
  const scope = wanted.scopes.find((each) => !allowed.scopes.some((outer) => isWithin(each, outer)));
  return effect ? `the effect ${effect}` : scope ? `the scope ${pathOf(scope)}` : null;
}

/** The effects and scopes that both have. */
export function narrow<Reach extends IReach>(reach: Reach, limit: IReach): Reach {
  const scopes = reach.scopes.flatMap((scope) =>
    limit.scopes.some((outer) => isWithin(scope, outer))
      ? [scope]
      : limit.scopes.filter((each) => isWithin(each, scope)),
  );
  return {
    ...reach,
    effects: reach.effects.filter((effect) => limit.effects.includes(effect)),
    scopes: [...new Map(scopes.map((scope) => [JSON.stringify(scope), scope])).values()],
  };
}

export function policyPermissions(policy: ITaskPolicy): IPermissions {
  const { workspaceRoots, effects, canSpawn, canManagePeerSubscriptions, canExecuteRequests } = policy;
  const scopes = workspaceRoots.map((workspaceRoot) => ({ workspaceRoot, pathPrefix: '' }));
  return { effects, scopes, canSpawn, canManagePeerSubscriptions, canExecuteRequests };
}

/** What the member has and the policy, as it is now, still allows. */
export function permissionsOf({ policy }: ITask, { permissions }: IMemberRecord): IPermissions {
  const allowed = policyPermissions(policy);
  if (!permissions) return allowed;
  return {
    ...narrow(permissions, allowed),
    canSpawn: permissions.canSpawn && allowed.canSpawn,
    canManagePeerSubscriptions: permissions.canManagePeerSubscriptions && allowed.canManagePeerSubscriptions,
    canExecuteRequests: permissions.canExecuteRequests && allowed.canExecuteRequests,
  };
}

export function threadObjection({ policy }: ITask, thread: { provider: string; workspaceRoot: string }): string | null {
  if (!policy.providers.includes(thread.provider))
    return `The task's policy does not allow the provider ${thread.provider}.`;
  if (isInsideAny(policy.workspaceRoots, thread.workspaceRoot)) return null;
  return `The task's policy does not allow the workspace ${thread.workspaceRoot}.`;
}

/** Why a member may not do this work, or null if it may. */
export function workObjection(db: IDatabase, task: ITask, member: IMemberRecord, work: IReach): string | null {
  const thread = findThread(db, member.agentId);
  const permissions = permissionsOf(task, member);
  if (!thread || member.state === 'revoked') return `Agent ${member.agentId} is no longer a member.`;
  if (!permissions.canExecuteRequests) return `${thread.name} may not execute requests.`;
  const excess = excessOf(work, permissions);
  return excess ? `${thread.name} does not have ${excess}.` : threadObjection(task, thread);
}

type IGranted = IReach &
  Pick<IRequestRecord, 'taskId' | 'skill' | 'grantId' | 'grantRevision' | 'assigneeAgentId' | 'plan'>;

function describeMismatch(grant: IGrant, request: IGranted): string | null {
  const { skill, assigneeAgentId } = request;
  if (grant.isRevoked) return 'has been revoked';
  if (grant.revision !== request.grantRevision) return `is at revision ${grant.revision}`;
  if (grant.skill.name !== skill?.name || grant.skill.mode !== skill.mode)
    return `is for the skill ${grant.skill.name} in the mode ${grant.skill.mode}`;
  if (assigneeAgentId && grant.agentIds?.includes(assigneeAgentId) === false) return 'does not cover that agent';
  if (grant.plan && !isDeepStrictEqual(grant.plan, request.plan)) return 'is for another plan';
  const excess = excessOf(request, grant);
  return excess && `does not cover ${excess}`;
}

/**
 * Why the permission to run a skill that a task request cites by `grantId` does not cover that request. Null if it
 * does, or if the request cites none.
 */
export function grantObjection(db: IDatabase, request: IGranted): string | null {
  if (!request.grantId) return null;
  const mismatch = describeMismatch(GRANTS.require(db, request.taskId, request.grantId), request);
  return mismatch && `Grant ${request.grantId} ${mismatch}.`;
}
