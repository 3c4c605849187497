import { stat } from 'node:fs/promises';
import { z } from 'zod';
import { ignore, settlesWithin } from '../../../shared/base/async.ts';
import { keepRecent } from '../../../shared/base/recent.ts';
import { signatureOf } from '../../../shared/node/regular-file.ts';
import type { IItemAddress } from '../port-history.ts';
import { stillIndexing } from '../stored-items.ts';
import { knownMembers } from '../wire.ts';
import type { CodexConnection } from './connection.ts';
import { type IConversation, OWN_CURSOR, pageOf, readConversation } from './conversation.ts';
import { type IPageSource, NO_HISTORY_YET } from './lists.ts';
import type { CodexReader } from './reader.ts';
import type { IServerMessage } from './rpc.ts';
import { EntrySchema, type IEntry, type ISavedTurn, itemsOf, turnsOf } from './saved.ts';
import { type IThread, readThread, unreadable, whenRefused } from './threads.ts';

const KEPT_CONVERSATIONS = 4;
const KEPT_MS = 60_000;
const KEPT_PROMPT_IDS = 4096;
const NOTHING: IConversation = { turns: [], entries: [], lightenedIds: new Set() };

const LivePromptSchema = z.object({ item: z.object({ id: z.string(), clientId: z.string() }) });

interface IKeptConversation {
  /**
   * The `signatureOf` the thread's session file when the reading began, which shows whether the file has changed since.
   */
  signature: string;
  reading: Promise<IConversation>;
  /**
   * Set when a caller timed out waiting for this reading. The caller's next try then gets this reading, even if the
   * session file has grown.
   */
  isOwed: boolean;
}

/**
 * The turns and items of any saved thread. The app-server lists the items of a "paginated" thread that has run on this
 * machine. For any other it lists none, and the conversation is put together here and kept for the next pages.
 */
export class SavedThreads {
  readonly #reader: CodexReader;
  readonly #budgetMs: number;
  readonly #kept = new Map<string, IKeptConversation>();
  readonly #livePromptIds = new Map<string, string>();
  readonly #followed = new WeakSet<CodexConnection>();
  readonly #expiry = setTimeout(() => this.#kept.clear(), KEPT_MS).unref();

  /** A read that waits longer than `budgetMs` for a conversation throws `JG_AGENT_HQ_BUSY`, and the next carries on. */
  constructor(reader: CodexReader, budgetMs: number) {
    this.#reader = reader;
    this.#budgetMs = budgetMs;
  }

  /**
   * Records the live item ID of each prompt that a connection reports, so that history can give the saved prompt the
   * same ID.
   */
  follow(connection: CodexConnection): void {
    if (this.#followed.has(connection)) return;
    this.#followed.add(connection);
    const receive = ({ method, params }: IServerMessage): void => {
      const item = method === 'item/completed' ? LivePromptSchema.safeParse(params).data?.item : undefined;
      if (item) keepRecent(this.#livePromptIds, item.clientId, item.id, KEPT_PROMPT_IDS);
    };
    connection.onNotification({ receive, lost: ignore });
  }

  items(threadId: string, turnId?: string, isOldestFirst?: boolean): IPageSource<IEntry> {
    const choose = ({ entries }: IConversation): IEntry[] => {
      const chosen = entries.filter((entry) => turnId === undefined || entry.turnId === turnId);
      return isOldestFirst ? chosen : chosen.reverse();
    };
    const native = this.#reader.pages(itemsOf(threadId, turnId, isOldestFirst));
    return this.#withFallback(threadId, native, choose, (entry) => `${entry.turnId} ${entry.item.id}`);
  }

  /**
   * A thread's turns, newest first. A page without items is small, so it is read on the thread's own server, the only
   * one that shows a turn as running.
   */
  turns(threadId: string, itemsView: 'notLoaded' | 'summary'): IPageSource<ISavedTurn> {
    const native = this.#reader.pages(turnsOf(threadId, itemsView), itemsView === 'notLoaded' ? threadId : null);
    return this.#withFallback(
      threadId,
      native,
      ({ turns }) => turns,
      ({ id }) => id,
    );
  }

  async item(threadId: string, { turnId, nativeItemId }: IItemAddress): Promise<IEntry | undefined> {
    const reply = await this.#reader.use(null, (connection) =>
      connection
        .request('thread/items/read', { threadId, turnId, itemIds: [nativeItemId] })
        .catch(whenRefused(NO_HISTORY_YET, { data: [] })),
    );
    const [native] = z.object({ data: knownMembers(EntrySchema) }).parse(reply).data;
    const thread = native ? null : await this.#unlistedThread(threadId);
    if (!thread) return native;
    let conversation = await this.#conversationOf(thread);
    if (conversation.lightenedIds.has(nativeItemId)) conversation = await this.#read(thread, nativeItemId);
    return conversation.entries.find((entry) => entry.turnId === turnId && entry.item.id === nativeItemId);
  }

  #withFallback<Row>(
    threadId: string,
    native: IPageSource<Row>,
    choose: (conversation: IConversation) => Row[],
    keyOf: (row: Row) => string,
  ): IPageSource<Row> {
    return async (cursor: string | null, limit: number) => {
      if (!cursor?.startsWith(OWN_CURSOR)) {
        const page = await native(cursor, limit);
        if (cursor || page.nextCursor || page.data.length > 0) return page;
      }
      const thread = await this.#unlistedThread(threadId);
      return pageOf(choose(thread ? await this.#conversationOf(thread) : NOTHING), keyOf, cursor, limit);
    };
  }

  /** The thread, or null if the app-server lists all of its items itself. */
  async #unlistedThread(threadId: string): Promise<IThread | null> {
    const thread = await this.#reader.use(threadId, (connection) => readThread(connection, threadId));
    if (!thread) throw unreadable(threadId);
    if (thread.historyMode !== 'paginated') return thread;
    if (thread.status.type !== 'notLoaded') return null;
    const { data } = await this.#reader.pages(turnsOf(threadId, 'notLoaded'))(null, 1);
    return data.length > 0 ? null : thread;
  }

  #read(thread: IThread, wholeItemId?: string): Promise<IConversation> {
    return readConversation({ reader: this.#reader, thread, livePromptIds: this.#livePromptIds, wholeItemId });
  }

  async #conversationOf(thread: IThread): Promise<IConversation> {
    const signature = await stat(thread.path ?? '').then(signatureOf, () => `updated ${thread.updatedAt}`);
    const last = this.#kept.get(thread.id);
    const isUsable = last && (last.signature === signature || last.isOwed);
    const kept = isUsable ? last : { signature, reading: this.#read(thread), isOwed: false };
    keepRecent(this.#kept, thread.id, kept, KEPT_CONVERSATIONS);
    this.#expiry.refresh();
    kept.isOwed = !(await settlesWithin(kept.reading, this.#budgetMs));
    if (kept.isOwed) throw stillIndexing(`Session ${thread.id} is still being read`);
    return kept.reading.catch((error: unknown): never => {
      this.#kept.delete(thread.id);
      throw error;
    });
  }
}
