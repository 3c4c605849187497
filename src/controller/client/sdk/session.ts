import type { IHqRequest } from '../../contracts/commands.ts';
import type { IHistoryItem, IHistoryTurn, IItemDetail, IItemImage } from '../../contracts/history/history.ts';
import type { IThreadSummary } from '../../contracts/history/sessions.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Channel } from './channel.ts';
import { readHistory } from './history-read.ts';

/** The options of `session.items`: filters, the order, and the length at which each text is cut. */
export type IItemOptions = Pick<IHqRequest<'items'>, 'turnId' | 'kinds' | 'textLimit' | 'order'>;

type IItemKey = Pick<IHistoryItem, 'id' | 'turnId'>;

/**
 * A handle on a saved conversation, whoever started it. None of its reads resumes the session or calls a model.
 *
 * @example
 * const session = await hq.sessions.get('review');
 * for await (const item of session.items({ kinds: ['agent-message'] })) console.log(await session.text(item));
 */
export class Session {
  /** The session's title, state and location, as they were when the handle was created. */
  readonly summary: IThreadSummary;
  readonly #channel: Channel;
  readonly #address: Pick<IThreadSummary, 'provider' | 'workspaceRoot' | 'nativeId'>;

  constructor(channel: Channel, summary: IThreadSummary) {
    const { provider, workspaceRoot, nativeId } = summary;
    this.summary = summary;
    this.#channel = channel;
    this.#address = { provider, workspaceRoot, nativeId };
  }

  /** Reads the session's current summary. */
  read(): Promise<IThreadSummary> {
    return readHistory(this.#channel, { kind: 'thread', ...this.#address });
  }

  /**
   * Yields the messages, commands and tool calls, oldest first unless `order` says otherwise. Pages are read as they
   * are needed.
   *
   * @example
   * for await (const { kind, text } of session.items()) console.log(kind, text);
   */
  items({ order = 'oldest-first', ...options }: IItemOptions = {}): AsyncGenerator<IHistoryItem, void> {
    const request = { ...options, ...this.#address, kind: 'items', order, limit: LIMITS.pageSize } as const;
    return this.#channel.rows((cursor) => readHistory(this.#channel, { ...request, cursor }));
  }

  /**
   * Gives a subagent's own conversation, by the `subagentId` of the item that started it. That conversation may start
   * more subagents.
   */
  async subagent(nativeId: string): Promise<Session> {
    return new Session(this.#channel, await this.#channel.read({ kind: 'thread', ...this.#address, nativeId }));
  }

  /** Yields the session's turns, in the order in which the provider lists them. */
  turns(): AsyncGenerator<IHistoryTurn, void> {
    const request = { ...this.#address, kind: 'turns', limit: LIMITS.pageSize } as const;
    return this.#channel.rows((cursor) => readHistory(this.#channel, { ...request, cursor }));
  }

  /** Gives an item's whole text, reading it if the item was truncated. */
  async text(item: IHistoryItem): Promise<string> {
    return item.isTruncated
      ? (await readHistory(this.#channel, { kind: 'item-text', ...this.#at(item) })).text
      : item.text;
  }

  /** Reads an item's command, tool call, diffs and list of images. Null if it has none of those. */
  detail(item: IItemKey): Promise<IItemDetail | null> {
    return readHistory(this.#channel, { kind: 'item-detail', ...this.#at(item) });
  }

  /** Reads one of an item's images. */
  image(item: IItemKey, index: number = 0): Promise<IItemImage> {
    return readHistory(this.#channel, { kind: 'item-image', ...this.#at(item), index });
  }

  #at({ id, turnId }: IItemKey): Omit<IHqRequest<'item-detail'>, 'kind'> {
    return { ...this.#address, turnId, nativeItemId: id };
  }
}
