// The routes that read a session's log, or give a ticket for following it.

import { notFound } from '../../contracts/index.ts';
import {
  canSee,
  findEvent,
  type IAnswer,
  type ICall,
  issueTicket,
  readPage,
  readSharedMessages,
  requireSession,
} from '../../core/index.ts';

export function replay({ hub, actor, input }: ICall<'replay'>): IAnswer<'replay'> {
  return readPage(hub.store.db, actor.user_id, input.session_id, input.after_sequence, input.limit);
}

export async function readEvent({ hub: { store }, actor, input }: ICall<'readEvent'>): IAnswer<'readEvent'> {
  const { session, reader } = await requireSession(store.db, actor.user_id, input.session_id);
  const event = await findEvent(store.db, session, input.event_id);
  if (!event || !canSee(event, reader)) throw notFound('event');
  return { event };
}

export async function readContext({ hub: { store }, actor, input }: ICall<'readContext'>): IAnswer<'readContext'> {
  const { session } = await requireSession(store.db, actor.user_id, input.session_id);
  // Read `content_revision` before the messages. If one is deleted in between, the caller gets an outdated revision,
  // and its next write is refused.
  const { current_sequence, content_revision } = session;
  const through = Math.min(input.through_sequence ?? current_sequence, current_sequence);
  const { messages, truncated } = await readSharedMessages(store.db, session, input.after_sequence, through);
  return { messages, truncated, current_sequence, content_revision };
}

export async function createTicket({ hub: { store }, actor, input }: ICall<'createTicket'>): IAnswer<'createTicket'> {
  await requireSession(store.db, actor.user_id, input.session_id);
  return issueTicket(store.db, actor, input.session_id);
}
