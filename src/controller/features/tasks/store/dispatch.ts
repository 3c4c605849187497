import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IBlockedReason, IPlanReference, ISkillSelection } from '../../../contracts/tasks/values.ts';
import { admitThroughGates, findThreadBySession, type IAdmitted, type IAdmitting } from '../../../core/store.ts';
import { type IPacket, writePacket } from './packet.ts';
import { isReady, pendingOfAgent, pendingOfTask, review, saveRequest } from './readiness.ts';
import { collision } from './refusals.ts';
import { type IRequestRecord, REQUESTS, TASKS } from './rows.ts';
import { saveTask } from './tasks.ts';

/** Everything needed to send the next turn of a ready task request, as read at one revision of that request. */
export interface IDispatchPlan extends IPacket {
  requestId: string;
  revision: number;
  actionId: string;
  agentId: string;
  skill: ISkillSelection | null;
  planReference: IPlanReference | null;
  isReadOnly: boolean;
}

export function planDispatch(db: IDatabase, requestId: string): IDispatchPlan | null {
  const request = REQUESTS.get(db, requestId);
  const { pendingActionId: actionId, assigneeAgentId: agentId, skill, internal } = request;
  if (!actionId || !agentId || !isReady(request)) return null;
  const reach = { planReference: request.plan, isReadOnly: request.effects.every((effect) => effect === 'read') };
  return { requestId, revision: internal.revision, actionId, agentId, skill, ...reach, ...writePacket(db, request) };
}

/**
 * The task request, if it is still ready and at the revision from which its turn was prepared. Any change to it, or to
 * what blocks it, raises that revision.
 */
function unchanged(
  db: IDatabase,
  { requestId, revision }: Pick<IDispatchPlan, 'requestId' | 'revision'>,
): IRequestRecord | null {
  review(db, [requestId]);
  const request = REQUESTS.get(db, requestId);
  return isReady(request) && request.internal.revision === revision ? request : null;
}

/**
 * Admits a task request's turn. The same commit marks its agent as busy, and counts the turn against the task's limits.
 */
export function dispatch(
  db: IDatabase,
  { plan, action }: { plan: Omit<IDispatchPlan, 'text'>; action: IAdmitting },
): IAdmitted {
  const request = unchanged(db, plan);
  if (!request) throw collision('The request changed while its turn was being prepared.');
  const admitted = admitThroughGates(db, action);
  const task = TASKS.get(db, request.taskId);
  const isLastAutomatic =
    !request.internal.isAuthorized && task.automaticTurnCount + 1 >= task.policy.automaticTurnLimit;
  if (!request.internal.isAuthorized) saveTask(db, { ...task, automaticTurnCount: task.automaticTurnCount + 1 });
  Object.assign(request, {
    state: 'running',
    pendingActionId: null,
    currentActionId: action.id,
    lastActionId: action.id,
  });
  Object.assign(request.internal, { isAuthorized: false, carriedMessageIds: plan.messageIds });
  request.dispatchCount++;
  saveRequest(db, request);
  if (isLastAutomatic) review(db, pendingOfTask(db, task.id));
  return admitted;
}

/**
 * Records why a task request's turn could not be prepared. No turn was admitted, so nothing counts against the task's
 * turn limit.
 */
export function obstruct(
  db: IDatabase,
  {
    reason,
    detail,
    ...plan
  }: Pick<IDispatchPlan, 'requestId' | 'revision'> & { reason: IBlockedReason; detail: string },
): void {
  const request = unchanged(db, plan);
  if (!request) return;
  request.internal.obstacle = reason;
  saveRequest(db, { ...request, dispatchBlockedDetail: detail });
}

export function retrySession(db: IDatabase, { provider, nativeId }: { provider: string; nativeId: string }): void {
  const thread = findThreadBySession(db, provider, nativeId);
  if (thread) review(db, pendingOfAgent(db, thread.id), true);
}
