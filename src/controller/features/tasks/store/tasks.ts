import { invalidRequest } from '../../../../shared/base/errors.ts';
import { isInsideAny } from '../../../../shared/node/files.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IChangeResult, ICollaborationCommand } from '../../../contracts/tasks/commands.ts';
import type { ITask } from '../../../contracts/tasks/records.ts';
import type { IActor, ITaskPolicy } from '../../../contracts/tasks/values.ts';
import { appendEvent, findThread, type IEffect } from '../../../core/store.ts';
import type { IAccess } from './access.ts';
import { followThread } from './gate.ts';
import { cancel } from './outcomes.ts';
import { pendingOfTask, reserveTurn, review, saveRequest } from './readiness.ts';
import { checkRevision, forbidden } from './refusals.ts';
import { MEMBERS, REQUESTS, STREAMS, TASKS, unfinishedRequests } from './rows.ts';

export function saveTask(db: IDatabase, task: ITask): ITask {
  const { id: taskId, state, workspaceRoot } = task;
  appendEvent(db, { type: 'task-updated', threadId: null, taskId, state }, workspaceRoot);
  return TASKS.save(db, { ...task, updatedAt: Date.now() });
}

function checkPolicy({ workspaceRoots }: ITaskPolicy, workspaceRoot: string): void {
  if (!isInsideAny(workspaceRoots, workspaceRoot))
    throw invalidRequest(`policy.workspaceRoots must include the task's workspace, ${workspaceRoot}.`);
}

export function createTask(db: IDatabase, actor: IActor, command: ICollaborationCommand<'task-create'>): ITask {
  const { id, title, workspaceRoot, policy, plan = null } = command;
  if (actor.kind !== 'host') throw forbidden('Only a host can create a task.');
  checkPolicy(policy, workspaceRoot);
  const createdAt = Date.now();
  const counts = { revision: 1, spawnCount: 0, automaticTurnCount: 0, createdAt, updatedAt: createdAt };
  STREAMS.save(db, { id, taskId: id, name: 'main', isArchived: false, createdAt });
  return saveTask(db, { id, title, workspaceRoot, owner: actor.operatorRef, state: 'active', ...counts, policy, plan });
}

export function changeTask(
  { db, task }: IAccess,
  { expectedRevision }: { expectedRevision?: number | undefined },
  change: Partial<Pick<ITask, 'state' | 'policy' | 'plan'>>,
): ITask {
  checkRevision('task', task, expectedRevision);
  if (change.policy) checkPolicy(change.policy, task.workspaceRoot);
  const changed = saveTask(db, { ...task, ...change, revision: task.revision + 1 });
  review(db, pendingOfTask(db, task.id), true);
  return changed;
}

/**
 * Resumes a task at the host's request. A request whose turn was stopped gets a new turn. One whose turn has an unknown
 * outcome is never repeated: it fails, and says so, as soon as the turn cannot be running.
 */
export function resumeTask(
  access: IAccess,
  command: ICollaborationCommand<'task-resume'>,
): IChangeResult<'task-resume'> {
  const { db } = access;
  const task = changeTask(access, command, { state: 'active' });
  for (const { id } of unfinishedRequests(db, task.id)) {
    // Read afresh, since failing a child changes its parent.
    const request = REQUESTS.get(db, id);
    if (request.state === 'paused' || request.state === 'interrupted') {
      saveRequest(db, reserveTurn(request, { isAuthorized: true }));
    } else if (request.state === 'uncertain') {
      request.internal.isGivenUp = true;
      REQUESTS.save(db, request);
      followThread(db, request.assigneeAgentId ?? '');
    }
  }
  const reopenedAgentIds = MEMBERS.where(db, "task_id = ? AND state = 'active'", task.id)
    .flatMap(({ agentId }) => findThread(db, agentId) ?? [])
    .filter(({ state, isArchived }) => !isArchived && ['closing', 'closed', 'uncertain'].includes(state))
    .map(({ id }) => id);
  return { task, reopenedAgentIds };
}

export function stopTask(access: IAccess, command: ICollaborationCommand<'task-stop'>, effects: IEffect[]): ITask {
  const { db, actor } = access;
  const task = changeTask(access, command, { state: 'stopped' });
  // Parents are canceled first, so that the end of a delegated request does not start another turn of its parent.
  for (const request of unfinishedRequests(db, task.id))
    effects.push(...cancel(db, request, actor, 'The task was stopped.'));
  return task;
}
