import { randomUUID } from 'node:crypto';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { ITask } from '../../../contracts/tasks/records.ts';
import type { IBlockedReason } from '../../../contracts/tasks/values.ts';
import { appendEvent, findThread, type IThreadRecord } from '../../../core/store.ts';
import { hasUnfinishedWork, updateEviction } from './eviction.ts';
import { grantObjection, workObjection } from './permissions.ts';
import { currentRequestOf, type IRequestRecord, MEMBERS, REQUESTS, TASKS } from './rows.ts';

/** Whether it is certain that no turn is running on the agent's thread, even if the last turn's outcome is unknown. */
export function isStill(db: IDatabase, agentId: string): boolean {
  const state = findThread(db, agentId)?.state;
  return state === 'closed' || state === 'idle';
}

function runningTurns(db: IDatabase, taskId: string): number {
  return db
    .all<{ assignee: string }>(
      'SELECT assignee FROM hq_request INDEXED BY hq_request_current WHERE current_action IS NOT NULL AND task_id = ?',
      taskId,
    )
    .filter(({ assignee }) => !isStill(db, assignee)).length;
}

/**
 * The task requests whose next turn can start. Each reserves its agent and a place among the task's turns, so that
 * requests run in order.
 */
export function readyRequests(db: IDatabase): { id: string; taskId: string; agentId: string }[] {
  return db.all(
    `SELECT key AS id, task_id AS taskId, assignee AS agentId FROM hq_request INDEXED BY hq_request_ready
     WHERE pending_action IS NOT NULL AND blocked IS NULL ORDER BY +position`,
  );
}

function threadBlock(db: IDatabase, thread: IThreadRecord): IBlockedReason | null {
  const { id, state, heldBy } = thread;
  const current = currentRequestOf(db, id);
  if (state === 'closed' || state === 'closing' || state === 'failed') return 'agent-closed';
  if (state === 'uncertain' || (current?.state === 'uncertain' && state === 'idle')) return 'agent-uncertain';
  return state !== 'idle' || heldBy || current ? 'agent-busy' : null;
}

/**
 * Why a task request's next turn cannot start now. A cause that needs a person is named before one that will pass by
 * itself.
 */
function blockOf(db: IDatabase, task: ITask, request: IRequestRecord): [IBlockedReason, detail?: string] | null {
  const { policy } = task;
  const { isAuthorized, obstacle } = request.internal;
  const member = MEMBERS.get(db, task.id, request.assigneeAgentId);
  if (task.state !== 'active') return ['task-paused'];
  if (member.state === 'paused') return ['member-paused'];
  const objection = workObjection(db, task, member, request);
  if (objection) return ['not-permitted', objection];
  const lapse = grantObjection(db, request);
  if (lapse) return ['grant-changed', lapse];
  if (!isAuthorized && !policy.automaticDispatch) return ['awaiting-dispatch'];
  if (!isAuthorized && task.automaticTurnCount >= policy.automaticTurnLimit) return ['turn-limit'];
  const thread = findThread(db, member.agentId) as IThreadRecord;
  const byThread = threadBlock(db, thread);
  if (byThread === 'agent-closed' && thread.failure) return [byThread, thread.failure.message];
  if (byThread) return [byThread];
  if (request.skill && !thread.internal.hasAgentTools)
    return ['provider-unavailable', `${thread.name} has no agent tools, so a skill could not verify its invocation.`];
  if (obstacle) return [obstacle, request.dispatchBlockedDetail ?? undefined];
  const ahead = readyRequests(db).filter(({ id }) => id !== request.id);
  if (ahead.some(({ agentId }) => agentId === member.agentId)) return ['agent-busy'];
  const turns = runningTurns(db, task.id) + ahead.filter(({ taskId }) => taskId === task.id).length;
  return turns >= policy.concurrencyLimit ? ['concurrency-limit'] : null;
}

export function isReady({ pendingActionId, dispatchBlockedReason }: IRequestRecord): boolean {
  return pendingActionId !== null && dispatchBlockedReason === null;
}

/**
 * Saves a task request, recomputes what blocks it, and journals the change. Every write of a request goes through here.
 */
export function saveRequest(db: IDatabase, request: IRequestRecord): IRequestRecord {
  const task = TASKS.get(db, request.taskId);
  const wasReady = readyRequests(db).some(({ id }) => id === request.id);
  const [reason = null, detail = null] = (request.pendingActionId && blockOf(db, task, request)) || [];
  request.dispatchBlockedReason = reason;
  request.dispatchBlockedDetail = detail;
  request.updatedAt = Date.now();
  request.internal.revision++;
  const hadWork = hasUnfinishedWork(db, task.id);
  const { id: requestId, taskId, state } = REQUESTS.save(db, request);
  if (hadWork !== hasUnfinishedWork(db, taskId))
    for (const { agentId } of MEMBERS.where(db, 'task_id = ?', taskId)) updateEviction(db, agentId);
  const facts = { taskId, requestId, state, dispatchBlockedReason: reason, isReady: isReady(request) };
  appendEvent(db, { type: 'request-updated', threadId: null, ...facts }, task.workspaceRoot);
  if (wasReady && !facts.isReady && state !== 'running')
    review(db, [...pendingOfAgent(db, request.assigneeAgentId ?? ''), ...pendingOfTask(db, taskId)]);
  return request;
}

/** Reserves the action of a task request's next turn. It runs once nothing blocks it. */
export function reserveTurn(request: IRequestRecord, { isAuthorized }: { isAuthorized: boolean }): IRequestRecord {
  request.state = 'pending';
  request.requiredAuthority = null;
  request.pendingActionId ??= randomUUID();
  request.internal.isAuthorized ||= isAuthorized;
  request.internal.obstacle = null;
  return request;
}

/** The IDs of an agent's task requests that wait for a turn, oldest first. */
export function pendingOfAgent(db: IDatabase, agentId: string): string[] {
  const source = 'hq_request INDEXED BY hq_request_pending WHERE pending_action IS NOT NULL AND assignee = ?';
  return db.all<{ key: string }>(`SELECT key FROM ${source} ORDER BY position`, agentId).map(({ key }) => key);
}

export function pendingOfTask(db: IDatabase, taskId: string): string[] {
  const source = "hq_request INDEXED BY hq_request_by_state WHERE task_id = ? AND state = 'pending'";
  return db.all<{ key: string }>(`SELECT key FROM ${source} ORDER BY position`, taskId).map(({ key }) => key);
}

/**
 * Recomputes what blocks these task requests. With `isRetry`, it also forgets why the last attempt to send each one's
 * turn failed.
 */
export function review(db: IDatabase, requestIds: readonly string[], isRetry: boolean = false): void {
  for (const id of requestIds) {
    const request = REQUESTS.get(db, id);
    if (!request.pendingActionId) continue;
    const hadObstacle = isRetry && request.internal.obstacle !== null;
    if (hadObstacle) request.internal.obstacle = null;
    const [reason = null, detail = null] = blockOf(db, TASKS.get(db, request.taskId), request) ?? [];
    const hasNewCause = reason === 'agent-closed' && detail !== request.dispatchBlockedDetail;
    if (hadObstacle || hasNewCause || reason !== request.dispatchBlockedReason) saveRequest(db, request);
  }
}
