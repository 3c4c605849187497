import { deferred, type IDeferred, onAbort, stoppable } from '../../../shared/base/async.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import { weigh } from '../../contracts/events/event-weight.ts';
import type { IEventStream, IHqEvent, IJournalEvent, ILiveEvent, ISyncEvent } from '../../contracts/events/events.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { EventBus } from './event-bus.ts';
import type { IJournalPage, IJournalQuery } from './journal.ts';

/** Roughly the bytes that one reader may fall behind by before its live events are dropped. */
const MAX_BACKLOG = 4 * 1024 * 1024;

type IFilter = Omit<IHqRequest<'subscribe'>, 'kind'>;
type IJournalReader = (query: IJournalQuery) => Promise<IJournalPage>;

function matches({ threadId, actionId }: IFilter, event: IJournalEvent | ILiveEvent): boolean {
  if (threadId !== undefined && event.threadId !== threadId) return false;
  return actionId === undefined || 'approvalId' in event || ('actionId' in event && event.actionId === actionId);
}

/**
 * One subscriber's stream of events. It notes the journal's newest sequence number and the items in progress, and
 * starts to buffer new events. It then replays the journal up to that number, and continues from the buffer. When the
 * buffer overflows it repeats these steps, so a slow reader costs bounded memory and still misses no journal event.
 */
class Subscription {
  readonly #bus: EventBus;
  readonly #filter: IFilter;
  readonly #readJournal: IJournalReader;
  readonly #stopListening: () => void;
  /** The events that the reader has yet to take. Null after an overflow. */
  #backlog: (IJournalEvent | ILiveEvent)[] | null = null;
  #backlogWeight = 0;
  #arrival: IDeferred<void> | undefined;
  #state: 'open' | 'draining' | 'stopped' = 'open';

  constructor(bus: EventBus, filter: IFilter, readJournal: IJournalReader) {
    this.#bus = bus;
    this.#filter = filter;
    this.#readJournal = readJournal;
    this.#stopListening = bus.listen({ event: (event) => this.#buffer(event), closed: () => this.#end('draining') });
  }

  stop(): void {
    this.#end('stopped');
  }

  mark(type: ISyncEvent['type']): ISyncEvent {
    const { threadId, actionId } = this.#filter;
    const { windows, head } = this.#bus;
    this.#backlog = [];
    this.#backlogWeight = 0;
    const items = (threadId ? [threadId] : windows.threadIds())
      .flatMap((id) => windows.read(id)?.data.map((item) => ({ ...item, threadId: id })) ?? [])
      .filter((item) => actionId === undefined || item.actionId === actionId);
    return { type, sequence: null, threadId: threadId ?? null, recordedAt: Date.now(), headSequence: head, items };
  }

  async *read(first: ISyncEvent): AsyncGenerator<IHqEvent, void> {
    let cursor = this.#filter.afterSequence ?? first.headSequence;
    try {
      for (let point = first; this.#state !== 'stopped'; point = this.mark('gap')) {
        yield* this.#replay(cursor, point.headSequence);
        yield point;
        cursor = point.headSequence;
        for await (const event of this.#follow()) {
          cursor = event.sequence ?? cursor;
          yield event;
        }
        if (this.#state !== 'open') return;
      }
    } finally {
      this.stop();
    }
  }

  async *#replay(after: number, until: number): AsyncGenerator<IJournalEvent, void> {
    for (let cursor = after; cursor < until && this.#state === 'open'; ) {
      const { data, hasMore } = await this.#readJournal({
        afterSequence: cursor,
        threadId: this.#filter.threadId,
        limit: LIMITS.pageSize,
      });
      yield* data.filter((event) => event.sequence <= until && matches(this.#filter, event));
      cursor = hasMore ? (data.at(-1)?.sequence ?? until) : until;
    }
  }

  async *#follow(): AsyncGenerator<IJournalEvent | ILiveEvent, void> {
    while (this.#backlog && this.#state !== 'stopped') {
      const event = this.#backlog.shift();
      if (event) {
        this.#backlogWeight -= weigh(event);
        yield event;
      } else if (this.#state === 'draining') {
        return;
      } else {
        this.#arrival = deferred();
        await this.#arrival.promise;
      }
    }
  }

  #buffer(event: IJournalEvent | ILiveEvent): void {
    if (!this.#backlog || !matches(this.#filter, event)) return;
    if (this.#backlogWeight > MAX_BACKLOG) this.#backlog = null;
    this.#backlog?.push(event);
    this.#backlogWeight += weigh(event);
    this.#arrival?.resolve();
  }

  #end(state: 'draining' | 'stopped'): void {
    this.#state = state;
    this.#stopListening();
    this.#arrival?.resolve();
  }
}

/** Subscribes to events. The stream starts at the moment of this call, however much later it is first read. */
export function subscribe(
  bus: EventBus,
  filter: IFilter,
  readJournal: IJournalReader,
  signal?: AbortSignal,
): IEventStream {
  const subscription = new Subscription(bus, filter, readJournal);
  const first = subscription.mark('subscribed');
  const stopWatching = onAbort(signal, () => subscription.stop());
  return stoppable(subscription.read(first), (): void => {
    stopWatching();
    subscription.stop();
  });
}
