import { invalidRequest } from '../../../../shared/base/errors.ts';
import { isInsideAny } from '../../../../shared/node/files.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { findMember } from '../../../contracts/tasks/members.ts';
import { enter, requireValidInvocation } from './access.ts';
import { pathOf } from './permissions.ts';
import { forbidden } from './refusals.ts';
import { MEMBERS } from './rows.ts';
import { defaultTaskOf } from './status.ts';
import { memberSummary } from './views.ts';

// What the agent tools need in order to turn a model's short arguments into a whole command.

export interface IToolScope {
  taskId: string;
  /** The task request that the agent is working on. */
  parentRequestId: string | undefined;
  /** That request's stream, or else the task's main one. */
  streamId: string;
  /** The directories whose sessions the agent may read. */
  paths: string[];
}

export function isInAnyTask(db: IDatabase, agentId: string): boolean {
  return MEMBERS.count(db, "agent_id = ? AND state != 'revoked'", agentId) > 0;
}

export function readToolScope(
  db: IDatabase,
  { agentId, taskId: chosen }: { agentId: string; taskId: string | undefined },
): IToolScope {
  const taskId = chosen ?? defaultTaskOf(db, agentId);
  if (taskId === null) {
    if (isInAnyTask(db, agentId))
      throw invalidRequest('You are in several tasks, so give a taskId. hq_identity lists them.');
    throw forbidden('You are not a member of any task, so only hq_identity is of use. Do the work yourself.');
  }
  const access = enter(db, { kind: 'agent', agentId }, taskId);
  requireValidInvocation(access);
  const { invocation, permissions } = access;
  const paths = permissions.effects.includes('read') ? permissions.scopes.map(pathOf) : [];
  return { taskId, parentRequestId: invocation?.id, streamId: invocation?.streamId ?? taskId, paths };
}

export function findPeer(db: IDatabase, { taskId, peer }: { taskId: string; peer: string }): string {
  const members = MEMBERS.where(db, 'task_id = ?', taskId).map((each) => memberSummary(db, each));
  return findMember(members, peer).agentId;
}

export interface ISessionCheck {
  agentId: string;
  scope: IToolScope;
  sessions: { managedId: string | null; workspaceRoot: string }[];
}

/**
 * Says for each session whether an agent may read it. The session must be in a folder that the agent may read. Nor may
 * it belong to another agent that has been in another task, since it would hold that task's messages.
 */
export function mayReadSessions(db: IDatabase, { agentId, scope, sessions }: ISessionCheck): boolean[] {
  const isInOtherTask = (id: string | null): boolean =>
    id !== agentId && MEMBERS.count(db, 'agent_id = ? AND task_id != ?', id, scope.taskId) > 0;
  return sessions.map(
    ({ managedId, workspaceRoot }) => isInsideAny(scope.paths, workspaceRoot) && !isInOtherTask(managedId),
  );
}
