import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IInvocation, ITask } from '../../../contracts/tasks/records.ts';
import { isRequestFinished } from '../../../contracts/tasks/request-state.ts';
import type { IActor, IPermissions } from '../../../contracts/tasks/values.ts';
import { findThread, isHidden } from '../../../core/store.ts';
import { guardObjection } from '../../plans/store.ts';
import { grantObjection, narrow, permissionsOf, policyPermissions, workObjection } from './permissions.ts';
import { collision, forbidden } from './refusals.ts';
import { currentRequestOf, type IMemberRecord, type IRequestRecord, MEMBERS, TASKS } from './rows.ts';

/** An actor's access to one task: who the actor is, and what it may do there at this moment. */
export interface IAccess {
  db: IDatabase;
  actor: IActor;
  task: ITask;
  /** The acting agent's membership of the task. Null when the actor is the host. */
  member: IMemberRecord | null;
  /** The task request that the agent is working on. The agent's permissions are narrowed to that request's. */
  invocation: IRequestRecord | null;
  permissions: IPermissions;
}

/**
 * The task request whose turn the agent is running. A turn with an unknown outcome counts only while it may still be
 * running.
 */
export function invocationOf(db: IDatabase, agentId: string): IRequestRecord | null {
  const request = currentRequestOf(db, agentId);
  const activeActionId = findThread(db, agentId)?.activeActionId;
  return request && (activeActionId ?? request.currentActionId) === request.currentActionId ? request : null;
}

export function invocationBlock(db: IDatabase, request: IRequestRecord): IInvocation['blockedReason'] {
  const member = MEMBERS.get(db, request.taskId, request.assigneeAgentId);
  if (isRequestFinished(request)) return 'request-ended';
  if (workObjection(db, TASKS.get(db, request.taskId), member, request)) return 'not-permitted';
  const { plan } = request;
  if (plan && guardObjection(db, { directory: plan.directory, revision: plan })) return 'plan-closed';
  return grantObjection(db, request) ? 'grant-changed' : null;
}

/**
 * Checks that an actor may use a task. One that does not exist is refused like another's, so that nobody learns which
 * tasks exist.
 */
export function enter(db: IDatabase, actor: IActor, taskId: string): IAccess {
  const task = TASKS.find(db, taskId);
  const isVisible = task !== undefined && !isHidden(db, task.workspaceRoot);
  if (actor.kind === 'host') {
    if (!isVisible || task.owner !== actor.operatorRef)
      throw forbidden(`${actor.operatorRef} owns no task ${taskId} in the roots that this controller allows.`);
    return { db, actor, task, member: null, invocation: null, permissions: policyPermissions(task.policy) };
  }
  const member = MEMBERS.find(db, taskId, actor.agentId);
  if (!isVisible || !member || member.state === 'revoked') throw forbidden(`You are not a member of task ${taskId}.`);
  const invocation = invocationOf(db, actor.agentId);
  if (invocation && invocation.taskId !== taskId)
    throw forbidden(`You are working on a request of task ${invocation.taskId}, and can use only that task now.`);
  const permissions = permissionsOf(task, member);
  return {
    db,
    actor,
    task,
    member,
    invocation,
    permissions: invocation ? narrow(permissions, invocation) : permissions,
  };
}

export function requireValidInvocation({ db, invocation }: IAccess): void {
  const reason = invocation && invocationBlock(db, invocation);
  if (reason) throw forbidden(`The request that you are working on no longer stands (${reason}). End your turn.`);
}

export function requireHost({ member }: IAccess): void {
  if (member) throw forbidden("Only the task's owner can do that.");
}

export function requireAgent({ member }: IAccess): IMemberRecord {
  if (!member) throw forbidden('Only an agent can do that. Name one as the actor.');
  return member;
}

/**
 * Throws unless the actor may change the task. The host may still change a paused task, while its agents may only read.
 */
export function requireWritable({ task, member }: IAccess): void {
  if (task.state === 'stopped') throw collision('The task has been stopped.');
  if (member && (task.state === 'paused' || member.state === 'paused'))
    throw collision(`${member.state === 'paused' ? 'You are' : 'The task is'} paused, so you can only read.`);
}
