// Appends to a session's log, and finds single events in it.

import {
  HUB_LIMITS,
  HubError,
  type IHubEvent,
  type IHubPayload,
  type IHubProvenance,
  notFound,
} from '../../contracts/index.ts';
import { type IActor, requireActor } from '../authentication/credentials.ts';
import type { IWrite, Store } from '../database/store.ts';
import { type IDb, type IEventRow, type IReceiptRow, type ISessionRow, timestamp } from '../database/tables.ts';
import { requireSession } from '../permissions/readers.ts';
import type { IReader } from '../permissions/rules.ts';
import { type IKeyedWrite, insertReceipts, keyConflict, loadReceipts, matchReceipt } from '../receipts.ts';

/** Added to each payload's size when counting a session's bytes. */
const ENVELOPE_BYTES = 512;

export type IAuthor = Pick<IActor, 'user_id' | 'display_name'>;

export interface INewEvent extends Pick<IHubEvent, 'type'> {
  payload: IHubPayload;
  visibility?: IHubEvent['visibility'];
  replyTo?: string | null | undefined;
  provenance?: IHubProvenance;
}

/** Converts a row of the `events` table to the event that the API returns. */
export function presentEvent(row: IEventRow, content_revision: number): IHubEvent {
  const { bytes_before: _, deleted_at, deleted_reason: reason, payload, runtime_provenance, ...envelope } = row;
  return {
    ...envelope,
    payload: JSON.parse(payload),
    runtime_provenance: JSON.parse(runtime_provenance ?? 'null'),
    content_revision,
    ...(deleted_at && reason && { deleted: { deleted_at, reason } }),
  };
}

export async function findEvent(db: IDb, session: ISessionRow, id: string): Promise<IHubEvent | undefined> {
  const query = db
    .selectFrom('events')
    .selectAll()
    .where((eb) => eb.and({ id, session_id: session.id }));
  const row = await query.executeTakeFirst();
  return row && presentEvent(row, session.content_revision);
}

/**
 * A session's log, inside a transaction that holds its lock. An event gets its sequence at once, and is saved by
 * `flush`.
 */
export class SessionLog {
  readonly write: IWrite;
  readonly db: IDb;
  /** The session's row, updated in memory as events are appended. */
  readonly session: ISessionRow;
  readonly #rows: IEventRow[] = [];
  readonly #receipts: IReceiptRow[] = [];
  readonly #earlier = new Map<string, IReceiptRow[]>();

  constructor(write: IWrite, session: ISessionRow) {
    this.write = write;
    this.db = write.db;
    this.session = session;
  }

  /** Appends an event. If the session is full, it throws before changing anything. */
  append(author: IAuthor, event: INewEvent): IHubEvent {
    if (this.session.used_bytes >= HUB_LIMITS.sessionBytes)
      throw new HubError(
        'quota_exceeded',
        `This session has reached its limit of ${HUB_LIMITS.sessionBytes} bytes. Start a new one.`,
      );
    return this.appendControl(author, event);
  }

  /**
   * Appends an event even if the session is full. It is for the hub's own events, and for an agent's final response.
   */
  appendControl(author: IAuthor, { type, payload, visibility = 'session', replyTo, provenance }: INewEvent): IHubEvent {
    const { session } = this;
    const row: IEventRow = {
      id: crypto.randomUUID(),
      session_id: session.id,
      sequence: ++session.current_sequence,
      type,
      actor_user_id: author.user_id,
      actor_display_name: author.display_name,
      visibility,
      reply_to_event_id: replyTo ?? null,
      payload: JSON.stringify(payload),
      runtime_provenance: provenance ? JSON.stringify(provenance) : null,
      bytes_before: session.used_bytes,
      created_at: timestamp(),
      deleted_at: null,
      deleted_reason: null,
    };
    session.used_bytes += ENVELOPE_BYTES + Buffer.byteLength(row.payload);
    session.updated_at = row.created_at;
    this.#rows.push(row);
    return presentEvent(row, session.content_revision);
  }

  /** Finds an event of this session, whether or not it has been flushed. Throws `not_found` if there is none. */
  async event(id: string | null): Promise<IHubEvent> {
    const row = this.#rows.find((each) => each.id === id);
    const event = row
      ? presentEvent(row, this.session.content_revision)
      : await findEvent(this.db, this.session, id ?? '');
    if (!event) throw notFound('event');
    return event;
  }

  /** Loads the receipts of many keys in one query, which saves `findRepeat` a query for each. */
  async preloadReceipts(keys: string[]): Promise<void> {
    const receipts = await loadReceipts(this.db, keys);
    for (const key of keys) this.#earlier.set(key, receipts);
  }

  /** Returns the event that this same write appended earlier, if any. Throws if its key was used for something else. */
  async findRepeat(attempt: IKeyedWrite): Promise<IHubEvent | undefined> {
    const earlier =
      this.#earlier.get(attempt.idempotency_key) ?? (await loadReceipts(this.db, [attempt.idempotency_key]));
    const receipt = matchReceipt([...earlier, ...this.#receipts], attempt, this.session.id);
    return receipt && this.event(receipt.event_id);
  }

  /** Records that a write appended this event, so that a repeat finds it. */
  addReceipt(attempt: IKeyedWrite, { id: event_id }: IHubEvent): void {
    this.#receipts.push({ ...attempt, project_id: this.session.project_id, session_id: this.session.id, event_id });
  }

  /** Saves the new events and receipts and the session's counters, and queues a notification for its sockets. */
  async flush(): Promise<void> {
    if (this.#rows.length === 0) return;
    const { id, current_sequence, content_revision, used_bytes, updated_at } = this.session;
    const { db } = this;
    const receipts = this.#receipts.splice(0);
    const saved = await this.write.engine.executeAll(db, [
      db.insertInto('events').values(this.#rows.splice(0)),
      db
        .updateTable('sessions')
        .set({ current_sequence, content_revision, used_bytes, updated_at })
        .where('id', '=', id),
      ...(receipts.length > 0 ? [insertReceipts(db, receipts)] : []),
    ]);
    if (saved.length < receipts.length) throw keyConflict();
    this.write.notices.add(`session ${id}`);
  }
}

/** Runs a write under a session's lock, after checking again that the actor is valid and can read the session. */
export function writeSession<Value>(
  store: Store,
  actor: IActor,
  sessionId: string,
  work: (log: SessionLog, reader: IReader) => Promise<Value>,
): Promise<Value> {
  return store.write(sessionId, async (write: IWrite): Promise<Value> => {
    await requireActor(write.db, actor.token_hash);
    const { session, reader } = await requireSession(write.db, actor.user_id, sessionId);
    const log = new SessionLog(write, session);
    const value = await work(log, reader);
    await log.flush();
    return value;
  });
}

/**
 * Throws `context_changed` if a message was deleted after the caller read the session, since the text that the caller
 * is writing may repeat that message.
 */
export function requireRevision({ content_revision }: ISessionRow, callerRevision: number | undefined): void {
  if ((callerRevision ?? 0) === content_revision) return;
  const message = 'A message was deleted after you read this session. Read it again, and send its content_revision.';
  throw new HubError('context_changed', message, { details: { content_revision } });
}
