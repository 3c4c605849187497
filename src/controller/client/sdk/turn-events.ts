import { weigh } from '../../contracts/events/event-weight.ts';
import type { IHqEvent } from '../../contracts/events/events.ts';
import type { ILiveItem } from '../../contracts/threads/items.ts';

/** Roughly how many bytes of events are buffered for a turn that nobody iterates. Past that, the oldest are dropped. */
const MAX_UNREAD = 16 * 1024 * 1024;

/**
 * Buffers a turn's events until they are read. Across reconnections and late starts it keeps each message's deltas
 * complete: missed text is filled in from the live items, and text that was already seen is not repeated.
 */
export class TurnEvents {
  /** The journal sequence from which a new subscription should continue. */
  cursor: number | undefined;
  readonly #threadId: string;
  readonly #actionId: string;
  readonly #deliveredLengths = new Map<string, number>();
  #unread: IHqEvent[] = [];
  #unreadWeight = 0;
  #hasDropped = false;

  constructor(threadId: string, actionId: string) {
    this.#threadId = threadId;
    this.#actionId = actionId;
  }

  add(event: IHqEvent): void {
    if ('headSequence' in event) {
      this.cursor = Math.max(this.cursor ?? 0, event.headSequence);
      if (event.type === 'gap') this.#keep(event);
      for (const item of event.items) this.#fillIn(item);
    } else if (event.sequence !== null) {
      if (event.sequence <= (this.cursor ?? 0)) return;
      this.cursor = event.sequence;
      if ('actionId' in event && event.actionId === this.#actionId) this.#keep(event);
    } else if (event.type === 'item-delta') {
      this.#delta(event.itemId, event.offset, event.text);
    } else {
      if (event.type === 'item-updated') this.#fillIn(event.item);
      this.#keep(event);
    }
  }

  /** Empties the buffer. If events were dropped, a `gap` event comes first. */
  take(): IHqEvent[] {
    const events = this.#unread;
    if (this.#hasDropped) {
      events.unshift({
        type: 'gap',
        sequence: null,
        threadId: this.#threadId,
        recordedAt: Date.now(),
        headSequence: this.cursor ?? 0,
        items: [],
      });
    }
    this.#unread = [];
    this.#unreadWeight = 0;
    this.#hasDropped = false;
    return events;
  }

  /**
   * Emits the unseen part of a message as a delta. A subagent's messages are skipped, since a reader would take their
   * deltas for the agent's own words.
   */
  #fillIn({ kind, id, replacesId, text, ofSubagentId }: ILiveItem): void {
    if (kind === 'agent-message' && !ofSubagentId) this.#delta(replacesId ?? id, 0, text);
  }

  #delta(itemId: string, start: number, whole: string): void {
    const offset = Math.max(start, this.#deliveredLengths.get(itemId) ?? 0);
    const text = whole.slice(offset - start);
    if (text === '') return;
    this.#deliveredLengths.set(itemId, offset + text.length);
    this.#keep({
      type: 'item-delta',
      sequence: null,
      threadId: this.#threadId,
      recordedAt: Date.now(),
      actionId: this.#actionId,
      itemId,
      offset,
      text,
    });
  }

  #keep(event: IHqEvent): void {
    if (this.#unreadWeight > MAX_UNREAD) {
      for (const dropped of this.#unread.splice(0, Math.ceil(this.#unread.length / 2)))
        this.#unreadWeight -= weigh(dropped);
      this.#hasDropped = true;
    }
    this.#unread.push(event);
    this.#unreadWeight += weigh(event);
  }
}
