import { type Signal, signal } from '@preact/signals';
import type { ILiveEvent, ISyncEvent } from '../../contracts/events/events.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { ILiveItem } from '../../contracts/threads/items.ts';
import { ChangeBatch } from './change-batch.ts';

type IWindow = Map<string, ILiveItem>;

function emptyMessage({ itemId: id, actionId, recordedAt: createdAt }: ILiveEvent): ILiveItem {
  const blank = { replacesId: null, turnId: null, callId: null, outcome: null, isTruncated: false };
  return { ...blank, id, actionId, createdAt, kind: 'agent-message', text: '', files: [], state: 'streaming' };
}

/** Each thread's recent items, as the events tell them. An item is replaced and never changed, so a view can compare it. */
export class LiveItems {
  /** The thread on the screen, which keeps all that it is sent. */
  watchedId: string | undefined;
  readonly #windows = new Map<string, IWindow>();
  /** Counts the batches of changes to each thread's items. */
  readonly #revisions = new Map<string, Signal<number>>();
  readonly #changedThreads = new ChangeBatch<string>((threadIds: ReadonlySet<string>): void => {
    for (const threadId of threadIds) this.#revision(threadId).value++;
  });

  /** A thread's items, oldest first. Reading them in a component subscribes that component. */
  of(threadId: string): ILiveItem[] {
    void this.#revision(threadId).value;
    return [...(this.#windows.get(threadId)?.values() ?? [])];
  }

  /** What is finished and on the screen stays there, until history has been read again and takes its place. */
  reset({ items }: ISyncEvent): void {
    const sentIds = new Set(items.map(({ id }) => id));
    const kept = this.of(this.watchedId ?? '').filter(({ id, state }) => state !== 'streaming' && !sentIds.has(id));
    this.#windows.clear();
    for (const item of kept) this.#window(this.watchedId ?? '').set(item.id, item);
    for (const { threadId, ...item } of items) this.#window(threadId).set(item.id, item);
    if (this.watchedId) this.#changedThreads.add(this.watchedId);
  }

  clear(threadId: string): void {
    this.#windows.delete(threadId);
  }

  apply(event: ILiveEvent): void {
    this.#changedThreads.add(event.threadId);
    const window = this.#window(event.threadId);
    if (event.type === 'item-discarded') window.delete(event.itemId);
    else if (event.type === 'item-updated') {
      window.delete(event.item.replacesId ?? '');
      window.set(event.item.id, event.item);
    } else {
      const item = window.get(event.itemId) ?? emptyMessage(event);
      // Text that does not continue what is here comes again with the whole item.
      if (item.text.length === event.offset && event.offset < LIMITS.itemTextCharacters)
        window.set(item.id, { ...item, text: item.text + event.text });
    }
    for (const id of event.threadId === this.watchedId ? [] : window.keys()) {
      if (window.size <= LIMITS.liveItemsPerThread) break;
      window.delete(id);
    }
  }

  #revision(threadId: string): Signal<number> {
    const revision = this.#revisions.get(threadId) ?? signal(0);
    this.#revisions.set(threadId, revision);
    return revision;
  }

  #window(threadId: string): IWindow {
    const window = this.#windows.get(threadId) ?? new Map();
    this.#windows.set(threadId, window);
    return window;
  }
}
