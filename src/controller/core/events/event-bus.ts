import type { IJournalEvent, ILiveEvent } from '../../contracts/events/events.ts';
import type { ILiveItem } from '../../contracts/threads/items.ts';
import type { IJournalled } from './journal.ts';
import { LiveWindows } from './live-windows.ts';

export interface IEventListener {
  /** Receives each published event. It must not throw. */
  event(event: IJournalEvent | ILiveEvent): void;
  /** Called once the controller has stopped and has published its last event. */
  closed?(): void;
}

type IItemIdentity = Pick<ILiveItem, 'id' | 'turnId' | 'actionId'>;

/**
 * Publishes events to listeners: those committed to the journal, and live ones, which are not stored. It also applies
 * the live ones to each thread's cache of recent items.
 */
export class EventBus {
  readonly windows: LiveWindows = new LiveWindows();
  /** The sequence of the newest event published. */
  head: number;
  readonly #listeners = new Set<IEventListener>();
  #isClosed = false;

  constructor(head: number) {
    this.head = head;
  }

  listen(listener: IEventListener): () => void {
    if (this.#isClosed) queueMicrotask(() => listener.closed?.());
    else this.#listeners.add(listener);
    return (): void => void this.#listeners.delete(listener);
  }

  /**
   * Awaits a store call and publishes its events. Pass the call in directly: calls resolve in commit order, which keeps
   * the events in sequence.
   */
  async committed<Value>(call: Promise<IJournalled<Value>>): Promise<Value> {
    const { value, events } = await call;
    for (const event of events) {
      this.head = event.sequence;
      if (event.type === 'thread-created' && event.threadId)
        this.windows.reset(event.threadId, event.forkedFromThreadId !== null || event.isAdopted === true);
      if (event.type === 'thread-reverted' && event.threadId) this.windows.reset(event.threadId, true);
      this.#emit(event);
    }
    return value;
  }

  itemUpdated(threadId: string, whole: IItemIdentity & Pick<ILiveItem, 'kind' | 'text'> & Partial<ILiveItem>): void {
    const item = this.windows.put(threadId, liveItem(whole));
    this.#emit({ type: 'item-updated', ...passing(threadId, item), item });
  }

  itemDelta(threadId: string, identity: IItemIdentity, offset: number, text: string): void {
    if (offset === 0)
      this.windows.put(threadId, liveItem({ ...identity, kind: 'agent-message', text: '', state: 'streaming' }));
    this.windows.append(threadId, identity.id, offset, text);
    this.#emit({ type: 'item-delta', ...passing(threadId, identity), offset, text });
  }

  itemDiscarded(threadId: string, identity: IItemIdentity): void {
    this.windows.discard(threadId, identity.id);
    this.#emit({ type: 'item-discarded', ...passing(threadId, identity) });
  }

  close(): void {
    this.#isClosed = true;
    for (const listener of this.#listeners) listener.closed?.();
    this.#listeners.clear();
  }

  #emit(event: IJournalEvent | ILiveEvent): void {
    for (const listener of this.#listeners) listener.event(event);
  }
}

function passing(
  threadId: string,
  { id, actionId }: IItemIdentity,
): Omit<Extract<ILiveEvent, { type: 'item-discarded' }>, 'type'> {
  return { sequence: null, threadId, recordedAt: Date.now(), actionId, itemId: id };
}

function liveItem(item: IItemIdentity & Pick<ILiveItem, 'kind' | 'text'> & Partial<ILiveItem>): ILiveItem {
  const {
    id,
    turnId,
    actionId,
    kind,
    text,
    replacesId = null,
    callId = null,
    outcome = null,
    files = [],
    subagentId,
    ofSubagentId,
    state = 'awaiting-flush',
  } = item;
  return {
    id,
    replacesId,
    turnId,
    actionId,
    kind,
    text,
    isTruncated: false,
    callId,
    outcome,
    files,
    ...(subagentId && { subagentId }),
    ...(ofSubagentId && { ofSubagentId }),
    state,
    createdAt: Date.now(),
  };
}
