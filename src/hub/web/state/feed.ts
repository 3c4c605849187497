import { signal } from '@preact/signals';
import { onAbort } from '../../../shared/base/async.ts';
import { keepConnected } from '../../../shared/base/retry.ts';
import type { IHubSession, IHubSocketMessage } from '../../contracts/index.ts';
import { SOCKET_CLOSE_CODES, SOCKET_PROTOCOL, TICKET_PROTOCOL_PREFIX } from '../../contracts/limits.ts';
import { api, refreshLists } from './api.ts';
import { Transcript } from './transcript.ts';
import { markRead } from './unread.ts';

/** How many events are read at first, and for each "Show earlier". */
const WINDOW = 1000;
const BACKOFF = { firstDelayMs: 200, maxDelayMs: 5000 };

interface IFeedView {
  /** Undefined until the feed has first caught up, and after access is lost. */
  transcript: Transcript | undefined;
  isLive: boolean;
  /** The session's content revision when `transcript` was read. */
  revision: number;
}

/** Follows one session's log over a WebSocket. It accepts only the next sequence, and replays the log after any gap. */
export class Feed {
  readonly #view = signal<IFeedView>({ transcript: undefined, isLive: false, revision: 0 });
  readonly #sessionId: string;
  /** The transcript holds the events after this sequence. */
  #start: number;
  #cursor: number;
  /** The transcript that events are added to. It replaces the one on the screen once it has caught up. */
  #loading = new Transcript();
  #loadingRevision: number | undefined;
  #lastHead = 0;
  #connection = new AbortController();

  /** `from` is a sequence that the transcript must include. */
  constructor({ id, current_sequence }: IHubSession, from: number) {
    this.#sessionId = id;
    this.#start = Math.max(0, Math.min(current_sequence - WINDOW, from - 1));
    this.#cursor = this.#start;
  }

  /** What to show. A component that reads it renders again after each message from the hub. */
  get view(): IFeedView {
    return this.#view.value;
  }

  get hasEarlier(): boolean {
    return this.#start > 0;
  }

  showEarlier(): void {
    this.#start = Math.max(0, this.#start - WINDOW);
    this.#readAfresh();
  }

  /**
   * Detects a dead connection, which a browser does not always report. Call it with the session's latest sequence after
   * each poll: if the feed is still behind the previous poll, it reconnects.
   */
  checkAgainst(head: number): void {
    if (this.view.isLive && this.#cursor < this.#lastHead) this.connect();
    this.#lastHead = head;
  }

  close(): void {
    this.#connection.abort();
  }

  /** Replaces any open connection, and keeps the new one open until `close`. */
  connect(): void {
    this.close();
    this.#connection = new AbortController();
    const closed = this.#connection.signal;
    const follow = (): Promise<void> =>
      this.#follow(closed).finally((): void => {
        if (!closed.aborted) this.#publish({ isLive: false });
      });
    void keepConnected(follow, { ...BACKOFF, signal: closed });
  }

  /** Opens one socket. Resolves when it closes after having caught up, and rejects if it never got that far. */
  async #follow(closed: AbortSignal): Promise<void> {
    const session_id = this.#sessionId;
    const { ticket } = await api('createTicket', { session_id }, closed);
    closed.throwIfAborted();
    const socket = new WebSocket(`${location.origin.replace('http', 'ws')}/v1/ws`, [
      SOCKET_PROTOCOL,
      TICKET_PROTOCOL_PREFIX + ticket,
    ]);
    const stopListening = onAbort(closed, () => socket.close());
    let hasCaughtUp = false;
    socket.onopen = (): void =>
      socket.send(JSON.stringify({ type: 'subscribe', session_id, after_sequence: this.#cursor }));
    socket.onmessage = ({ data }: MessageEvent<string>): void => {
      if (closed.aborted) return;
      const message: IHubSocketMessage = JSON.parse(data);
      hasCaughtUp ||= message.type === 'subscribed';
      this.#receive(message);
    };
    const { code } = await new Promise<CloseEvent>((resolve) => socket.addEventListener('close', resolve));
    stopListening();
    if (code === SOCKET_CLOSE_CODES.refused && !closed.aborted) {
      this.#publish({ transcript: undefined });
      refreshLists();
    }
    if (!hasCaughtUp) throw new Error('The socket closed before it had caught up.');
  }

  /** Updates the view. Call it after changing the transcript too, since that changes in place. */
  #publish(changes: Partial<IFeedView> = {}): void {
    this.#view.value = { ...this.view, ...changes };
  }

  #readAfresh(): void {
    this.#cursor = this.#start;
    this.#loading = new Transcript();
    this.#loadingRevision = undefined;
    this.#lastHead = 0;
    this.connect();
  }

  #receive(message: IHubSocketMessage): void {
    if (message.type === 'error') return;
    const events = message.type === 'replay' ? message.events : message.type === 'event' ? [message.event] : [];
    for (const { type, payload, created_at } of events) {
      if (type === 'message_deleted' && (payload.content_revision ?? 0) > this.view.revision)
        this.view.transcript?.blank(payload.target_event_id ?? '', created_at);
      if (type === 'session_updated' && message.type === 'event') refreshLists();
    }
    const revision = 'content_revision' in message ? message.content_revision : events[0]?.content_revision;
    this.#loadingRevision ??= revision;
    // A cursor that goes backwards means that the hub was restored from a backup.
    if (message.cursor < this.#cursor) this.#start = Math.max(0, message.cursor - WINDOW);
    if (message.cursor < this.#cursor || (revision ?? this.#loadingRevision) !== this.#loadingRevision)
      this.#readAfresh();
    else if ((message.type === 'event' || message.type === 'cursor') && message.cursor !== this.#cursor + 1)
      this.connect();
    else {
      for (const event of events) this.#loading.add(event);
      this.#cursor = message.cursor;
      markRead(this.#sessionId, message.cursor);
      if (message.type === 'subscribed')
        this.#publish({ transcript: this.#loading, isLive: true, revision: message.content_revision });
    }
    this.#publish();
  }
}
