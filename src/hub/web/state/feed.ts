import type { IHubSession, IHubSocketMessage } from '../../contracts/index.ts';
import { SOCKET_CLOSE_CODES, SOCKET_PROTOCOL, TICKET_PROTOCOL_PREFIX } from '../../contracts/limits.ts';
import { api, refresh } from './api.ts';
import { Transcript } from './transcript.ts';
import { markRead } from './unread.ts';

/** How many events are read at first, and for each "Show earlier". */
const WINDOW = 1000;
const FIRST_RETRY_MS = 200;
const LAST_RETRY_MS = 5000;

/** Follows one session's log. It only ever advances by the next sequence, and settles every doubt by a replay. */
export class Feed {
  /** Undefined until it has first caught up, and once access is lost. */
  shown: Transcript | undefined;
  isLive = false;
  /** The content revision of what is shown. */
  revision = 0;
  readonly #sessionId: string;
  readonly #onChange: () => void;
  #start: number;
  #cursor: number;
  #reading = new Transcript();
  #readingRevision: number | undefined;
  #lastHead = 0;
  #retryMs = FIRST_RETRY_MS;
  #connection = new AbortController();

  /** `from` is a sequence that must be among those shown. */
  constructor({ id, current_sequence }: IHubSession, from: number, onChange: () => void) {
    this.#sessionId = id;
    this.#onChange = onChange;
    this.#start = Math.max(0, Math.min(current_sequence - WINDOW, from - 1));
    this.#cursor = this.#start;
  }

  get hasEarlier(): boolean {
    return this.#start > 0;
  }

  showEarlier(): void {
    this.#start = Math.max(0, this.#start - WINDOW);
    this.#readAfresh();
  }

  /** A browser is not told of a connection that has died in silence. One that stays behind the head has. */
  compare(head: number): void {
    if (this.isLive && this.#cursor < this.#lastHead) this.connect();
    this.#lastHead = head;
  }

  close(): void {
    this.#connection.abort();
  }

  connect(): void {
    this.close();
    this.#connection = new AbortController();
    const { signal } = this.#connection;
    const session_id = this.#sessionId;
    const open = ({ ticket }: { ticket: string }): void => {
      if (signal.aborted) return;
      const socket = new WebSocket(`${location.origin.replace('http', 'ws')}/v1/ws`, [
        SOCKET_PROTOCOL,
        TICKET_PROTOCOL_PREFIX + ticket,
      ]);
      signal.addEventListener('abort', () => socket.close());
      socket.addEventListener(
        'open',
        () => socket.send(JSON.stringify({ type: 'subscribe', session_id, after_sequence: this.#cursor })),
        { signal },
      );
      socket.addEventListener('message', ({ data }) => this.#receive(JSON.parse(data)), { signal });
      socket.addEventListener('close', ({ code }) => this.#lose(signal, code === SOCKET_CLOSE_CODES.refused), {
        signal,
      });
    };
    api('createTicket', { session_id }, signal).then(open, () => this.#lose(signal, false));
  }

  #lose(signal: AbortSignal, isRefused: boolean): void {
    if (signal.aborted) return;
    this.isLive = false;
    if (isRefused) {
      this.shown = undefined;
      refresh();
    }
    setTimeout(() => signal.aborted || this.connect(), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
    this.#onChange();
  }

  #readAfresh(): void {
    this.#cursor = this.#start;
    this.#reading = new Transcript();
    this.#readingRevision = undefined;
    this.#lastHead = 0;
    this.connect();
  }

  #receive(message: IHubSocketMessage): void {
    if (message.type === 'error') return;
    const events = message.type === 'replay' ? message.events : message.type === 'event' ? [message.event] : [];
    for (const { type, payload, created_at } of events) {
      if (type === 'message_deleted' && (payload.content_revision ?? 0) > this.revision)
        this.shown?.blank(payload.target_event_id ?? '', created_at);
      if (type === 'session_updated' && message.type === 'event') refresh();
    }
    const revision = 'content_revision' in message ? message.content_revision : events[0]?.content_revision;
    this.#readingRevision ??= revision;
    // A head before the cursor means that the hub was restored from a backup.
    if (message.cursor < this.#cursor) this.#start = Math.max(0, message.cursor - WINDOW);
    if (message.cursor < this.#cursor || (revision ?? this.#readingRevision) !== this.#readingRevision)
      this.#readAfresh();
    else if ((message.type === 'event' || message.type === 'cursor') && message.cursor !== this.#cursor + 1)
      this.connect();
    else {
      for (const event of events) this.#reading.add(event);
      this.#cursor = message.cursor;
      markRead(this.#sessionId, message.cursor);
      if (message.type === 'subscribed') {
        Object.assign(this, { shown: this.#reading, isLive: true, revision });
        this.#retryMs = FIRST_RETRY_MS;
      }
    }
    this.#onChange();
  }
}
