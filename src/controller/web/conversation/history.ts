import { signal } from '@preact/signals';
import { hasErrorCode } from '../../../shared/base/errors.ts';
import type { IHistoryItem } from '../../contracts/history/history.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IPage } from '../../contracts/primitives.ts';
import type { ILiveItem } from '../../contracts/threads/items.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import type { Project } from '../state/project.ts';

/** Identifies a conversation that a CLI has saved. */
export interface IAddress {
  provider: string;
  workspaceRoot: string;
  nativeId: string;
}

export type IItem = IHistoryItem | ILiveItem;

/** Consecutive items that are rendered together, or left out together while far from the screen. */
export interface IChunk {
  key: string;
  items: IItem[];
}

const CHUNK_ITEMS = 32;

/** Splits items into chunks, keeping each tool result in the chunk of its call. */
export function toChunks(items: IItem[], prefix: string): IChunk[] {
  const chunks: IChunk[] = [];
  const byCall = new Map<string | null, IChunk>();
  for (const item of items) {
    if ((chunks.at(-1)?.items.length ?? CHUNK_ITEMS) >= CHUNK_ITEMS && !byCall.has(item.callId))
      chunks.push({ key: `${prefix} ${chunks.length}`, items: [] });
    const chunk = byCall.get(item.callId) ?? (chunks.at(-1) as IChunk);
    chunk.items.push(item);
    if (item.callId !== null) byCall.set(item.callId, chunk);
  }
  return chunks;
}

/** Whether the agent saved these items without input IDs, so that they cannot be matched to live items by ID. */
function lacksIds(saved: IHistoryItem[]): boolean {
  return saved.some(({ kind, provenance }) => kind === 'user-message' && provenance.nativeInputId === null);
}

/** The part of a saved conversation that has been read, from its end backwards, and the live items that follow it. */
export class History {
  readonly address: IAddress | null;
  readonly #chunks = signal<IChunk[]>([]);
  readonly #cursor = signal<string | null>(null);
  readonly #project: Project;
  readonly #threadId: string | undefined;
  readonly #supersededIds = new Set<string>();
  #pageCount = 0;
  #latestPageText = '';

  private constructor(project: Project, address: IAddress | null, threadId: string | undefined) {
    this.#project = project;
    this.address = address;
    this.#threadId = threadId;
  }

  static async ofSession(project: Project, address: IAddress): Promise<History> {
    const history = new History(project, address, undefined);
    history.#prepend(await history.#readPage());
    return history;
  }

  /** Reads a thread's latest page. Turns that had already ended are shown as saved, and later ones as live items. */
  static async ofThread(project: Project, threadId: string): Promise<History> {
    const live = project.items.of(threadId).filter(({ ofSubagentId }) => !ofSubagentId);
    const thread = await project.read({ kind: 'managed-thread', threadId });
    const { provider, workspaceRoot, nativeId } = thread;
    const history = new History(project, nativeId ? { provider, workspaceRoot, nativeId } : null, threadId);
    const page = await history.#readPage().catch((error: unknown): null => {
      if (hasErrorCode(error, 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE')) return null;
      throw error;
    });
    if (page) history.#prepend({ ...page, data: history.#reconcile(page.data, live, thread) });
    return history;
  }

  /** The saved items that have been read, oldest first. */
  get chunks(): IChunk[] {
    return this.#chunks.value;
  }

  /** The cursor of the next earlier page. Null once the start of the conversation has been read. */
  get cursor(): string | null {
    return this.#cursor.value;
  }

  /**
   * The live items that follow the saved ones. A subagent's items are left out, since they are shown under its call.
   */
  liveItems(): ILiveItem[] {
    const live = this.#threadId ? this.#project.items.of(this.#threadId) : [];
    return live.filter(({ id, ofSubagentId }) => !this.#supersededIds.has(id) && !ofSubagentId);
  }

  has(itemId: string): boolean {
    return this.chunks.some(({ items }) => items.some(({ id }) => id === itemId));
  }

  async readEarlier(): Promise<void> {
    const { cursor } = this;
    const page = cursor && (await this.#readPage(cursor));
    // Two calls may have read the same page.
    if (page && cursor === this.cursor) this.#prepend(page);
  }

  /** Whether the saved conversation now ends with an item that is not shown, as when a terminal has continued it. */
  async isOutdated(): Promise<boolean> {
    const [newest] = this.address ? (await this.#project.read({ kind: 'items', ...this.address, limit: 1 })).data : [];
    return newest !== undefined && !this.has(newest.id) && !this.liveItems().some(({ id }) => id === newest.id);
  }

  /** Polls a session that sends no events. Returns false if so much has changed that it must be read from scratch. */
  async readLater(): Promise<boolean> {
    const { data } = await this.#readPage();
    const fresh = new Map(data.map((item) => [item.id, item]));
    const shownIds = new Set(this.chunks.slice(-2).flatMap(({ items }) => items.map(({ id }) => id)));
    const known = data.findLastIndex(({ id }) => shownIds.has(id));
    if (known === -1) return shownIds.size === 0 && data.length === 0;
    const text = JSON.stringify(data);
    if (text === this.#latestPageText) return true;
    this.#latestPageText = text;
    const renew = (chunk: IChunk): IChunk =>
      chunk.items.some(({ id }) => fresh.has(id))
        ? { ...chunk, items: chunk.items.map((item) => fresh.get(item.id) ?? item) }
        : chunk;
    const [last, ...earlier] = this.chunks.map(renew).reverse() as [IChunk, ...IChunk[]];
    const [first, ...more] = toChunks([...last.items, ...data.slice(known + 1)], `page ${this.#pageCount++}`);
    this.#chunks.value = [...earlier.reverse(), { ...last, items: first?.items ?? [] }, ...more];
    return true;
  }

  /** Reads one page, and returns its items oldest first. */
  async #readPage(cursor?: string): Promise<IPage<IHistoryItem>> {
    if (!this.address) return { data: [], nextCursor: null };
    const { data, nextCursor } = await this.#project.read({
      kind: 'items',
      ...this.address,
      limit: LIMITS.pageSize,
      cursor,
    });
    return { data: data.reverse(), nextCursor };
  }

  #prepend({ data, nextCursor }: IPage<IHistoryItem>): void {
    const liveIds = new Set(this.liveItems().map(({ id }) => id));
    const items = data.filter(({ id }) => !liveIds.has(id));
    const callIds = new Set(items.map(({ callId }) => callId));
    const isResult = ({ callId }: IItem): boolean => callId !== null && callIds.has(callId);
    const [first, ...others] = this.chunks;
    const later = first ? [{ ...first, items: first.items.filter((item) => !isResult(item)) }, ...others] : [];
    const results = first?.items.filter(isResult) ?? [];
    this.#chunks.value = [...toChunks([...items, ...results], `page ${this.#pageCount++}`), ...later];
    this.#cursor.value = nextCursor;
  }

  /** Removes duplicates: marks the live items that saved ones replace, and returns the saved items to show. */
  #reconcile(
    saved: IHistoryItem[],
    live: ILiveItem[],
    { activeActionId, activeTurnId, lastTurnId }: IManagedThread,
  ): IHistoryItem[] {
    const isActive = ({ actionId, turnId, state }: ILiveItem): boolean =>
      (actionId !== null && actionId === activeActionId) ||
      (turnId !== null && turnId === activeTurnId) ||
      (turnId === null && state === 'streaming');
    const savedIds = new Set(saved.map(({ id }) => id));
    const savedTurnIds = new Set(saved.map(({ turnId }) => turnId));
    const isAnonymous = lacksIds(saved.filter(({ turnId }) => turnId === saved.at(-1)?.turnId));
    const prompt = saved.findLast(({ kind }) => kind === 'user-message');
    const livePrompt = live.findLast(({ kind, turnId }) => kind === 'user-message' && !savedTurnIds.has(turnId ?? ''));
    const hasLiveCopy = isAnonymous && livePrompt !== undefined && livePrompt.text === prompt?.text;
    for (const item of live.filter((each) => !isActive(each))) {
      // A CLI saves the end of a turn shortly after reporting it, and never saves some notices.
      const mayBeUnsaved =
        item.turnId === lastTurnId && !savedIds.has(item.id) && !(hasLiveCopy && item.turnId !== livePrompt.turnId);
      if (!mayBeUnsaved && !(hasLiveCopy && item.turnId === livePrompt.turnId)) this.#supersededIds.add(item.id);
    }
    return hasLiveCopy ? saved.filter(({ turnId }) => turnId !== prompt.turnId) : saved;
  }
}
