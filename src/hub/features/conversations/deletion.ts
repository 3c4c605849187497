// Deleting a message.

import { forbidden, HUB_LIMITS, HubError, type IHubEvent, isMessageType, notFound } from '../../contracts/index.ts';
import {
  canSee,
  eraseMessage,
  type IAnswer,
  type ICall,
  type IReader,
  keyedWriteOf,
  listErasedIds,
  requireWriter,
  type SessionLog,
  writeSession,
} from '../../core/index.ts';
import { failUnfinishedRequests } from '../agents/index.ts';

/** Builds the response of `deleteMessage` from the event that recorded the deletion. */
async function describeDeletion(log: SessionLog, event: IHubEvent): IAnswer<'deleteMessage'> {
  const { target_event_id = '', content_revision = 0 } = event.payload;
  const erasedIds = await listErasedIds(log, event.created_at, HUB_LIMITS.affectedIds + 1);
  return {
    event,
    target_event_id,
    content_revision,
    affected_event_ids: erasedIds.slice(0, HUB_LIMITS.affectedIds),
    affected_truncated: erasedIds.length > HUB_LIMITS.affectedIds,
  };
}

/** Erases a message, and fails the session's unfinished agent requests, whose prompts may hold it. */
export async function deleteMessage({
  hub: { store },
  actor,
  input,
}: ICall<'deleteMessage'>): IAnswer<'deleteMessage'> {
  const erase = async (log: SessionLog, reader: IReader): IAnswer<'deleteMessage'> => {
    const attempt = keyedWriteOf('deleteMessage', actor.user_id, input);
    const earlier = await log.findRepeat(attempt);
    if (earlier) return describeDeletion(log, earlier);
    const target = await log.event(input.event_id);
    if (!canSee(target, reader)) throw notFound('event');
    requireWriter(log.session, reader);
    if (target.actor_user_id !== actor.user_id) throw forbidden('Only its author can delete a message.');
    if (!isMessageType(target.type)) throw new HubError('validation_error', 'Only a message can be deleted.');
    if (target.deleted) throw new HubError('message_deleted', 'That message has already been deleted.');
    log.session.content_revision++;
    const payload = { target_event_id: target.id, content_revision: log.session.content_revision };
    const event = log.appendControl(actor, { type: 'message_deleted', payload });
    log.addReceipt(attempt, event);
    await eraseMessage(log, target, event.created_at);
    await failUnfinishedRequests(log);
    return describeDeletion(log, event);
  };
  const result = await writeSession(store, actor, input.session_id, erase);
  await store.engine.purgeDeleted();
  return result;
}
