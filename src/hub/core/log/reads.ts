import { sql } from 'kysely';
import { notFound } from '../../contracts/errors.ts';
import { HUB_LIMITS } from '../../contracts/limits.ts';
import { type IHubEvent, type IHubPage, MESSAGE_TYPES } from '../../contracts/values.ts';
import type { IAnswer, ICall } from '../call.ts';
import type { IDb } from '../database/tables.ts';
import { canSee, requireSession } from '../permissions/rules.ts';
import { findEvent, presentEvent } from './session-log.ts';

const CONTEXT_ROWS = 64;
/** What a message costs beside its text, which bounds the number of short ones. */
const LEAST_MESSAGE_BYTES = 64;

/**
 * The events after a sequence, whoever may see them. It is one statement, so its revisions are those of the moment at
 * which the events were read.
 */
export async function readAfter(
  db: IDb,
  sessionId: string,
  after: number,
  through: number,
): Promise<{ events: IHubEvent[]; hasMore: boolean; accessRevision: number | undefined }> {
  const start = db
    .selectFrom('events')
    .select('bytes_before')
    .where('session_id', '=', sessionId)
    .where('sequence', '=', after + 1);
  const rows = await db
    .selectFrom('events')
    .innerJoin('sessions', 'sessions.id', 'events.session_id')
    .selectAll('events')
    .select(['content_revision', 'current_sequence'])
    .select(db.selectFrom('hub_state').select('access_revision').as('access_revision'))
    .where('session_id', '=', sessionId)
    .where('sequence', '>', after)
    .where('sequence', '<=', through)
    .where('bytes_before', '<', sql<number>`${start} + ${HUB_LIMITS.pageBytes}`)
    .orderBy('sequence')
    .execute();
  const last = rows.at(-1);
  return {
    events: rows.map(({ content_revision, current_sequence: _head, access_revision: _, ...row }) =>
      presentEvent(row, content_revision),
    ),
    hasMore: last !== undefined && last.sequence < last.current_sequence,
    accessRevision: last?.access_revision ?? undefined,
  };
}

/** It ends at the head that the check of access saw, so it holds nothing that was written after a reader was shut out. */
export async function readPage(
  db: IDb,
  userId: string,
  sessionId: string,
  after: number,
  limit: number,
): Promise<IHubPage> {
  const { session, reader } = await requireSession(db, userId, sessionId);
  const { current_sequence } = session;
  const { events } =
    after < current_sequence
      ? await readAfter(db, sessionId, after, Math.min(after + limit, current_sequence))
      : { events: [] };
  const cursor = events.at(-1)?.sequence ?? current_sequence;
  return {
    events: events.filter((event) => canSee(event, reader)),
    cursor,
    has_more: cursor < current_sequence,
    current_sequence,
    content_revision: events[0]?.content_revision ?? session.content_revision,
  };
}

export function replay({ hub, actor, input }: ICall<'replay'>): IAnswer<'replay'> {
  return readPage(hub.store.db, actor.user_id, input.session_id, input.after_sequence, input.limit);
}

export async function readEvent({ hub: { store }, actor, input }: ICall<'readEvent'>): IAnswer<'readEvent'> {
  const { session, reader } = await requireSession(store.db, actor.user_id, input.session_id);
  const event = await findEvent(store.db, session, input.event_id);
  if (!event || !canSee(event, reader)) throw notFound('event');
  return { event };
}

/** Only what every reader can see, since an agent's answer is for them all. The revision is from before the messages were read. */
export async function readContext({ hub: { store }, actor, input }: ICall<'readContext'>): IAnswer<'readContext'> {
  const { current_sequence, content_revision, id } = (await requireSession(store.db, actor.user_id, input.session_id))
    .session;
  const messages: IHubEvent[] = [];
  let [through, room] = [
    Math.min(input.through_sequence ?? current_sequence, current_sequence),
    HUB_LIMITS.contextBytes,
  ];
  for (let hasMore = true; hasMore && room >= 0; ) {
    const rows = await store.db
      .selectFrom('events')
      .selectAll()
      .where((eb) => eb.and({ session_id: id, visibility: 'session' }))
      .where('sequence', '>', input.after_sequence)
      .where('sequence', '<=', through)
      .where('type', 'in', MESSAGE_TYPES)
      .where('deleted_at', 'is', null)
      .orderBy('sequence', 'desc')
      .limit(CONTEXT_ROWS)
      .execute();
    for (const row of rows) {
      const message = presentEvent(row, content_revision);
      room -= Buffer.byteLength(message.payload.content ?? '') + LEAST_MESSAGE_BYTES;
      if (room >= 0) messages.push(message);
      through = row.sequence - 1;
    }
    hasMore = rows.length === CONTEXT_ROWS;
  }
  return { messages: messages.reverse(), truncated: room < 0, current_sequence, content_revision };
}
