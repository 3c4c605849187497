// Reads ranges of a session's log.

import { sql } from 'kysely';
import { HUB_LIMITS, type IHubEvent, type IHubPage, MESSAGE_TYPES } from '../../contracts/index.ts';
import type { IDb, ISessionRow, ISubquery } from '../database/tables.ts';
import { requireSession } from '../permissions/readers.ts';
import { canSee } from '../permissions/rules.ts';
import { presentEvent } from './session-log.ts';

const CONTEXT_ROWS = 64;
/** Added to each message's size, so that the number of short messages is bounded too. */
const MESSAGE_OVERHEAD_BYTES = 64;

export function selectEvents(db: IDb): ISubquery<'events'> {
  return db.selectFrom('events').selectAll();
}

/**
 * Reads about one page of events after a sequence, without filtering by visibility. It uses one statement, so the
 * revisions that it returns are consistent with the events.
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
    events: rows.map(({ content_revision, current_sequence: _head, access_revision: _access, ...row }) =>
      presentEvent(row, content_revision),
    ),
    hasMore: last !== undefined && last.sequence < last.current_sequence,
    accessRevision: last?.access_revision ?? undefined,
  };
}

/**
 * Reads a page of the events that a user can see. The page ends at the last sequence that the access check saw, so it
 * never holds an event written after the user lost access.
 */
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

/**
 * The latest messages in a range of sequences that fit in `HUB_LIMITS.contextBytes`, oldest first. This is an agent's
 * context, and every reader gets the agent's answer, so it has only messages that every reader can see.
 */
export async function readSharedMessages(
  db: IDb,
  session: ISessionRow,
  after: number,
  through: number,
): Promise<{ messages: IHubEvent[]; truncated: boolean }> {
  const messages: IHubEvent[] = [];
  let last = through;
  let bytesLeft: number = HUB_LIMITS.contextBytes;
  let hasMore = true;
  while (hasMore && bytesLeft >= 0) {
    const rows = await selectEvents(db)
      .where((eb) => eb.and({ session_id: session.id, visibility: 'session' }))
      .where('sequence', '>', after)
      .where('sequence', '<=', last)
      .where('type', 'in', MESSAGE_TYPES)
      .where('deleted_at', 'is', null)
      .orderBy('sequence', 'desc')
      .limit(CONTEXT_ROWS)
      .execute();
    for (const row of rows) {
      const message = presentEvent(row, session.content_revision);
      bytesLeft -= Buffer.byteLength(message.payload.content ?? '') + MESSAGE_OVERHEAD_BYTES;
      if (bytesLeft >= 0) messages.push(message);
      last = row.sequence - 1;
    }
    hasMore = rows.length === CONTEXT_ROWS;
  }
  return { messages: messages.reverse(), truncated: bytesLeft < 0 };
}

/** The next `limit` events after a sequence, whatever their size or visibility. */
export async function readNextEvents(
  db: IDb,
  session: ISessionRow,
  after: number,
  limit: number,
): Promise<IHubEvent[]> {
  const rows = await selectEvents(db)
    .where('session_id', '=', session.id)
    .where('sequence', '>', after)
    .orderBy('sequence')
    .limit(limit)
    .execute();
  return rows.map((row) => presentEvent(row, session.content_revision));
}
