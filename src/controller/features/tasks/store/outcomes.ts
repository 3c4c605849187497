import { randomUUID } from 'node:crypto';
import { cutUtf8 } from '../../../../shared/base/text.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { COLLABORATION_LIMITS } from '../../../contracts/limits.ts';
import type { IFailureReason } from '../../../contracts/tasks/records.ts';
import { isRequestFinished } from '../../../contracts/tasks/request-state.ts';
import type { IAuthor } from '../../../contracts/tasks/values.ts';
import { admitOwn, findThread, type IEffect } from '../../../core/store.ts';
import { type IDraft, notify, storeMessage } from './messages.ts';
import { reserveTurn, saveRequest } from './readiness.ts';
import { type IRequestRecord, NOTIFICATIONS, REQUESTS, TASKS } from './rows.ts';

export const RUNTIME: IAuthor = { kind: 'runtime' };

type IReply = Pick<IDraft, 'author' | 'body'> & Partial<IDraft>;

/** Sends the requester a reply with the task request's state. `label` starts the reply's summary. */
export function sendReply(db: IDatabase, request: IRequestRecord, label: string, reply: IReply, report?: string): void {
  const { id: replyToMessageId, taskId, returnStreamId: streamId, requester } = request;
  const summary = cutUtf8(Buffer.from(`${label}: ${request.summary}`), COLLABORATION_LIMITS.summaryBytes);
  const draft: IDraft = { id: randomUUID(), streamId, messageKind: 'reply', summary, replyToMessageId, ...reply };
  const { id } = storeMessage(db, TASKS.get(db, taskId), draft, report);
  request.lastReplyId = id;
  if (requester.kind === 'agent' && draft.messageKind === 'reply') notify(db, taskId, id, requester.agentId);
}

/** Whether a child's latest reply has yet to reach its parent's model. */
export function isUndelivered(db: IDatabase, { requester, lastReplyId }: IRequestRecord): boolean {
  return requester.kind === 'agent' && NOTIFICATIONS.find(db, requester.agentId, lastReplyId)?.deliveredAt === null;
}

/** Reserves a waiting parent's next turn once all its children have finished, or one has a new question for it. */
export function wakeIfDue(db: IDatabase, parent: IRequestRecord): boolean {
  const children = parent.childRequestIds.map((id) => REQUESTS.get(db, id));
  const asks = (child: IRequestRecord): boolean => child.requiredAuthority === 'requester' && isUndelivered(db, child);
  if (parent.state !== 'waiting-children' || !(children.every(isRequestFinished) || children.some(asks))) return false;
  parent.continuationActionId = reserveTurn(parent, { isAuthorized: false }).pendingActionId;
  return true;
}

/**
 * Saves a task request that has finished or needs input, and in the same commit wakes a parent that was waiting for
 * that.
 */
export function saveOutcome(db: IDatabase, request: IRequestRecord): IRequestRecord {
  saveRequest(db, request);
  const parent = request.parentRequestId === null ? undefined : REQUESTS.get(db, request.parentRequestId);
  if (parent?.childRequestIds.includes(request.id) && wakeIfDue(db, parent)) saveRequest(db, parent);
  return request;
}

export function finish(
  db: IDatabase,
  request: IRequestRecord,
  [state, reason]: ['completed' | 'canceled'] | ['failed', IFailureReason],
  reply: IReply,
): IRequestRecord {
  const failureReason = reason ?? null;
  Object.assign(request, { state, failureReason, pendingActionId: null, requiredAuthority: null });
  sendReply(db, request, failureReason ? `${state} (${failureReason})` : state, reply);
  return saveOutcome(db, request);
}

/** Fails a task request on the controller's own decision. It stores no report, since the agent gave no valid one. */
export function failByRuntime(db: IDatabase, request: IRequestRecord, reason: IFailureReason, why: string): void {
  const body = cutUtf8(Buffer.from(`The controller failed this request. ${why}`), COLLABORATION_LIMITS.bodyBytes);
  finish(db, request, ['failed', reason], { author: RUNTIME, body });
}

/** Cancels a task request. A turn that is under way is interrupted, and stays attached to the request until it ends. */
export function cancel(db: IDatabase, request: IRequestRecord, author: IAuthor, body: string): IEffect[] {
  finish(db, request, ['canceled'], { author, body });
  const { assigneeAgentId, currentActionId: actionId } = request;
  const thread = assigneeAgentId === null ? undefined : findThread(db, assigneeAgentId);
  if (!actionId || thread?.activeActionId !== actionId || thread.state === 'uncertain') return [];
  return admitOwn(db, { kind: 'interrupt', threadId: thread.id, actionId });
}
