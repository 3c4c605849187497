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

/**
 * Each thread's recent items, built from live events. An item is replaced, never mutated, so views can compare by
 * identity.
 */
export class LiveItems {
  /** The thread on the screen. Its items are not trimmed to `liveItemsPerThread`. */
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

  /**
   * Replaces all items after a reconnection. The watched thread keeps its finished ones until its history has reloaded.
   */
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
      // A delta that does not continue the known text is skipped. The finished item will bring all of it.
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
