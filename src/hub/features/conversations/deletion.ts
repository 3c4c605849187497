import { forbidden, HubError, notFound } from '../../contracts/errors.ts';
import { HUB_LIMITS } from '../../contracts/limits.ts';
import { type IHubErasureReason, type IHubEvent, MESSAGE_TYPES } from '../../contracts/values.ts';
import type { IAnswer, ICall } from '../../core/call.ts';
import { type SessionLog, writeSession } from '../../core/log/session-log.ts';
import { canSee, type IReader, requireWriter } from '../../core/permissions/rules.ts';
import { attemptOf } from '../../core/receipts.ts';
import { failRequest, unfinishedRequests } from '../agents/endings.ts';

const TOMBSTONE = JSON.stringify({ content: '[Message deleted]' });
const AGENT_TYPES = ['agent_response', 'agent_progress', 'tool_call', 'tool_result'] as const;

/** Erases a message, the work that belongs to it, and all that agents wrote after it, since any of that may repeat it. */
async function erase({ db, session }: SessionLog, target: IHubEvent, deleted_at: string): Promise<void> {
  const blank = (deleted_reason: IHubErasureReason) =>
    db
      .updateTable('events')
      .set({ payload: TOMBSTONE, runtime_provenance: null, deleted_at, deleted_reason })
      .where('session_id', '=', session.id)
      .where('deleted_at', 'is', null);
  const blankWork = (reason: IHubErasureReason) =>
    blank(reason).where('type', 'in', AGENT_TYPES).where('runtime_provenance', 'is not', null);
  await blank('author').where('id', '=', target.id).execute();
  const requestId = target.type === 'agent_response' ? target.reply_to_event_id : target.id;
  await blankWork('request').where('reply_to_event_id', '=', requestId).execute();
  // No agent is given a message that only the owner sees.
  if (target.visibility === 'session')
    await blankWork('summary_invalidated').where('sequence', '>', target.sequence).execute();
  const erased = db
    .selectFrom('events')
    .select('id')
    .where((eb) => eb.and({ session_id: session.id, deleted_at }));
  await db
    .updateTable('receipts')
    .set({ digest: null })
    .where('session_id', '=', session.id)
    .where('event_id', 'in', erased)
    .execute();
}

async function describe({ db, session }: SessionLog, event: IHubEvent): IAnswer<'deleteMessage'> {
  const { target_event_id = '', content_revision = 0 } = event.payload;
  const affected = await db
    .selectFrom('events')
    .select('id')
    .where((eb) => eb.and({ session_id: session.id, deleted_at: event.created_at }))
    .orderBy('sequence')
    .limit(HUB_LIMITS.affectedIds + 1)
    .execute();
  const affected_event_ids = affected.slice(0, HUB_LIMITS.affectedIds).map(({ id }) => id);
  return {
    event,
    target_event_id,
    content_revision,
    affected_event_ids,
    affected_truncated: affected.length > HUB_LIMITS.affectedIds,
  };
}

export async function deleteMessage({
  hub: { store },
  actor,
  input,
}: ICall<'deleteMessage'>): IAnswer<'deleteMessage'> {
  const result = await writeSession(
    store,
    actor,
    input.session_id,
    async (log: SessionLog, reader: IReader): IAnswer<'deleteMessage'> => {
      const attempt = attemptOf('deleteMessage', actor.user_id, input);
      const earlier = await log.repeated(attempt);
      if (earlier) return describe(log, earlier);
      const target = await log.event(input.event_id);
      if (!canSee(target, reader)) throw notFound('event');
      requireWriter(log.session, reader);
      if (target.actor_user_id !== actor.user_id) throw forbidden('Only its author deletes a message.');
      if (!(MESSAGE_TYPES as readonly string[]).includes(target.type))
        throw new HubError('validation_error', 'Only a message can be deleted.');
      if (target.deleted) throw new HubError('message_deleted', 'That message is deleted already.');
      const payload = { target_event_id: target.id, content_revision: ++log.session.content_revision };
      const event = log.appendControl(actor, { type: 'message_deleted', payload });
      log.remember(attempt, event);
      await erase(log, target, event.created_at);
      for (const request of await unfinishedRequests(log.db, log.session.id))
        await failRequest(log, request, 'context_changed');
      return describe(log, event);
    },
  );
  await store.engine.scrub();
  return result;
}
