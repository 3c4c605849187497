import type { IHqRequest } from '../../contracts/commands.ts';
import type { IHistoryItem, IHistoryTurn, IItemDetail, IItemImage } from '../../contracts/history/history.ts';
import type { IThreadSummary } from '../../contracts/history/sessions.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Channel } from './channel.ts';
import { readHistory } from './history-read.ts';

export type IItemOptions = Pick<IHqRequest<'items'>, 'turnId' | 'kinds' | 'textLimit' | 'order'>;

type IItemKey = Pick<IHistoryItem, 'id' | 'turnId'>;

/** A handle on a saved conversation, whoever started it. None of its reads resumes the session or calls a model. */
export class Session {
  /** As it was when the handle was made. */
  readonly summary: IThreadSummary;
  readonly #channel: Channel;
  readonly #address: Pick<IThreadSummary, 'provider' | 'workspaceRoot' | 'nativeId'>;

  constructor(channel: Channel, summary: IThreadSummary) {
    const { provider, workspaceRoot, nativeId } = summary;
    this.summary = summary;
    this.#channel = channel;
    this.#address = { provider, workspaceRoot, nativeId };
  }

  read(): Promise<IThreadSummary> {
    return readHistory(this.#channel, { kind: 'thread', ...this.#address });
  }

  /**
   * Oldest first, unless `order` says otherwise. Pages are read as you go.
   *
   * @example
   * for await (const { kind, text } of session.items()) console.log(kind, text);
   */
  items({ order = 'oldest-first', ...options }: IItemOptions = {}): AsyncGenerator<IHistoryItem, void> {
    const request = { ...options, ...this.#address, kind: 'items', order, limit: LIMITS.pageSize } as const;
    return this.#channel.rows((cursor) => readHistory(this.#channel, { ...request, cursor }));
  }

  /** The conversation of a subagent, by the `subagentId` of the item that started it. Its items may start more. */
  async subagent(nativeId: string): Promise<Session> {
    return new Session(this.#channel, await this.#channel.read({ kind: 'thread', ...this.#address, nativeId }));
  }

  /** In the provider's order. */
  turns(): AsyncGenerator<IHistoryTurn, void> {
    const request = { ...this.#address, kind: 'turns', limit: LIMITS.pageSize } as const;
    return this.#channel.rows((cursor) => readHistory(this.#channel, { ...request, cursor }));
  }

  /** The whole text, also of an item that came cut. */
  async text(item: IHistoryItem): Promise<string> {
    return item.isTruncated
      ? (await readHistory(this.#channel, { kind: 'item-text', ...this.#at(item) })).text
      : item.text;
  }

  detail(item: IItemKey): Promise<IItemDetail | null> {
    return readHistory(this.#channel, { kind: 'item-detail', ...this.#at(item) });
  }

  image(item: IItemKey, index: number = 0): Promise<IItemImage> {
    return readHistory(this.#channel, { kind: 'item-image', ...this.#at(item), index });
  }

  #at({ id, turnId }: IItemKey): Omit<IHqRequest<'item-detail'>, 'kind'> {
    return { ...this.#address, turnId, nativeItemId: id };
  }
}
