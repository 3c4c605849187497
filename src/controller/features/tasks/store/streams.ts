import { invalidRequest } from '../../../../shared/base/errors.ts';
import type { IPage } from '../../../contracts/primitives.ts';
import type { ICollaborationCommand } from '../../../contracts/tasks/commands.ts';
import type { IStream, ISubscription } from '../../../contracts/tasks/records.ts';
import { type IAccess, requireAgent } from './access.ts';
import { listRows } from './pages.ts';
import { collision, forbidden } from './refusals.ts';
import { MEMBERS, MESSAGES, STREAMS, SUBSCRIPTIONS } from './rows.ts';

export function createStream({ db, task }: IAccess, { id, name }: ICollaborationCommand<'stream-create'>): IStream {
  if (STREAMS.count(db, 'task_id = ? AND name = ? COLLATE NOCASE', task.id, name) > 0)
    throw collision(`This task has a stream named ${name}.`);
  return STREAMS.save(db, { id, taskId: task.id, name, isArchived: false, createdAt: Date.now() });
}

export function listStreams(access: IAccess, command: ICollaborationCommand<'streams-list'>): IPage<IStream> {
  const { db, task } = access;
  const { subscriberAgentId } = command;
  if (!subscriberAgentId) return listRows(access, command, STREAMS, { task_id: task.id }, (stream) => stream);
  const filters = { task_id: task.id, agent_id: subscriberAgentId, is_subscribed: 1 };
  return listRows(access, command, SUBSCRIPTIONS, filters, ({ streamId }) => STREAMS.get(db, streamId));
}

/** Subscribes or unsubscribes. A new subscription starts at the stream's end, so earlier messages never reach it. */
export function setSubscription(access: IAccess, command: ICollaborationCommand<'subscription-set'>): ISubscription {
  const { db, member, permissions } = access;
  const { taskId, streamId, agentId, isSubscribed } = command;
  if (member && member.agentId !== agentId && !permissions.canManagePeerSubscriptions)
    throw forbidden("You may not change another agent's subscriptions.");
  const { isArchived } = STREAMS.require(db, taskId, streamId);
  const { state } = MEMBERS.require(db, taskId, taskId, agentId);
  if (isSubscribed && (isArchived || state === 'revoked'))
    throw collision(isArchived ? 'The stream is archived.' : `Agent ${agentId} has been revoked.`);
  const before = SUBSCRIPTIONS.find(db, streamId, agentId);
  if (before?.isSubscribed === isSubscribed) return before;
  return SUBSCRIPTIONS.moveToEnd(db, {
    taskId,
    streamId,
    agentId,
    isSubscribed,
    readSequence: before?.readSequence ?? 0,
  });
}

/** Moves a subscription's read position, which only goes forward. */
export function advanceSubscription(
  access: IAccess,
  command: ICollaborationCommand<'subscription-advance'>,
): ISubscription {
  const { db } = access;
  const { taskId, streamId, readSequence } = command;
  const subscription = SUBSCRIPTIONS.find(db, STREAMS.require(db, taskId, streamId).id, requireAgent(access).agentId);
  if (!subscription) throw collision('You have never subscribed to that stream.');
  if (MESSAGES.count(db, 'position = ? AND stream_id = ?', readSequence, streamId) === 0)
    throw invalidRequest(`readSequence must be the sequence of a message in that stream, and ${readSequence} is not.`);
  return SUBSCRIPTIONS.save(db, { ...subscription, readSequence: Math.max(subscription.readSequence, readSequence) });
}
