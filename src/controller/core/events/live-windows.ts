import { cutText } from '../../../shared/base/text.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { ILiveItem, ILiveItems } from '../../contracts/threads/items.ts';

interface IWindow {
  entries: Map<string, { item: ILiveItem; bytes: number }>;
  hasGap: boolean;
  revision: number;
}

function serializedBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/**
 * A bounded in-memory cache of each thread's recent items. An item is replaced and never mutated, so a reader may keep
 * one.
 */
export class LiveWindows {
  /** Each thread's cache of recent items, by thread ID, least recently written first. */
  readonly #windows = new Map<string, IWindow>();
  #bytes = 0;
  #revision = 0;

  /**
   * Empties a thread's cache of recent items. `hasGap` says whether the thread has earlier items, which the cache then
   * lacks.
   */
  reset(threadId: string, hasGap: boolean): void {
    const window = this.#touch(threadId);
    for (const itemId of window.entries.keys()) this.#remove(window, itemId);
    window.hasGap = hasGap;
    this.#evict();
  }

  /** Adds or replaces an item, and returns it as it was stored, which may be shortened. */
  put(threadId: string, whole: ILiveItem): ILiveItem {
    const text = cutText(whole.text, LIMITS.itemTextCharacters);
    const item = {
      ...whole,
      text,
      isTruncated: text.length < whole.text.length,
      files: whole.files.slice(0, LIMITS.itemFiles),
    };
    const window = this.#touch(threadId);
    if (item.replacesId) this.#remove(window, item.replacesId);
    item.createdAt = window.entries.get(item.id)?.item.createdAt ?? item.createdAt;
    this.#set(window, item, serializedBytes(item));
    return item;
  }

  /**
   * Appends streamed text to an item. Text whose offset does not continue the item is dropped, and the thread's cache
   * is marked as incomplete.
   */
  append(threadId: string, itemId: string, offset: number, more: string): void {
    const window = this.#touch(threadId);
    const entry = window.entries.get(itemId);
    if (entry?.item.isTruncated) return;
    if (entry?.item.text.length !== offset) {
      window.hasGap = true;
      this.#evict();
      return;
    }
    const kept = cutText(more, LIMITS.itemTextCharacters - offset);
    const item = { ...entry.item, text: entry.item.text + kept, isTruncated: kept.length < more.length };
    this.#set(window, item, entry.bytes + serializedBytes(kept) - '""'.length);
  }

  discard(threadId: string, itemId: string): void {
    if (this.#windows.has(threadId)) this.#remove(this.#touch(threadId), itemId);
  }

  /**
   * Drops the finished items that the CLI's saved history now has too. An item with an outcome, such as a command, is
   * compared by that outcome and not by its text, since a CLI may shorten output as it saves it.
   */
  release(threadId: string, saved: readonly Pick<ILiveItem, 'id' | 'kind' | 'text' | 'outcome'>[]): void {
    const window = this.#windows.get(threadId);
    for (const { id, kind, text, outcome } of saved) {
      const { item } = window?.entries.get(id) ?? {};
      if (!window || item?.state !== 'awaiting-flush' || item.kind !== kind) continue;
      if (outcome === null ? item.text !== text : item.outcome !== outcome) continue;
      this.#remove(window, id);
      window.revision = ++this.#revision;
    }
  }

  /** The thread's recent items, or null when none are cached for it. */
  read(threadId: string): Omit<ILiveItems, 'unchanged'> | null {
    const window = this.#windows.get(threadId);
    if (!window) return null;
    return {
      data: [...window.entries.values()].map(({ item }) => item),
      hasGap: window.hasGap,
      revision: window.revision,
    };
  }

  threadIds(): string[] {
    return [...this.#windows.keys()];
  }

  #touch(threadId: string): IWindow {
    const window = this.#windows.get(threadId) ?? { entries: new Map(), hasGap: true, revision: 0 };
    this.#windows.delete(threadId);
    this.#windows.set(threadId, window);
    window.revision = ++this.#revision;
    return window;
  }

  #set(window: IWindow, item: ILiveItem, bytes: number): void {
    this.#bytes += bytes - (window.entries.get(item.id)?.bytes ?? 0);
    window.entries.set(item.id, { item, bytes });
    if (window.entries.size > LIMITS.liveItemsPerThread) this.#dropOldest(window);
    this.#evict();
  }

  #remove(window: IWindow, itemId: string): void {
    this.#bytes -= window.entries.get(itemId)?.bytes ?? 0;
    window.entries.delete(itemId);
  }

  #dropOldest(window: IWindow): void {
    this.#remove(window, window.entries.keys().next().value ?? '');
    window.hasGap = true;
    window.revision = ++this.#revision;
  }

  #evict(): void {
    for (const [threadId, window] of this.#windows) {
      const isSurplus = this.#windows.size > LIMITS.liveWindows;
      if (!isSurplus && this.#bytes <= LIMITS.liveBytes) return;
      while (window.entries.size > 0 && (isSurplus || this.#bytes > LIMITS.liveBytes)) this.#dropOldest(window);
      if (isSurplus) this.#windows.delete(threadId);
    }
  }
}
