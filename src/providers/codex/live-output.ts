import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { IProviderSessionEvents } from '../port.ts';
import { optionalFlag } from '../wire.ts';
import { type IChange, type IItem, presentItem } from './items.ts';

const DeltaSchema = z.object({ itemId: z.string(), delta: z.string() });
const ErrorSchema = z.object({ willRetry: optionalFlag, error: z.object({ message: z.string() }) });

/** Turns a thread's notifications into live items, and knows which of them have not finished. */
export class CodexLiveOutput {
  readonly #events: IProviderSessionEvents;
  readonly #unfinished = new Map<string, IItem>();
  #hasBackgroundWork = false;

  constructor(events: IProviderSessionEvents) {
    this.#events = events;
  }

  changesOf(itemId: string): IChange[] {
    return this.#unfinished.get(itemId)?.changes ?? [];
  }

  /** Follows an item without showing it. */
  track(item: IItem, isFinished: boolean): void {
    if (isFinished) this.#unfinished.delete(item.id);
    else this.#unfinished.set(item.id, item);
    if (this.#hasBackgroundWork) this.#reportBackgroundWork();
  }

  item(item: IItem, turnId: string | null, isFinished: boolean): void {
    // Steering cuts the message that was being written.
    if (item.type === 'userMessage') this.#discardCutMessages();
    const content = presentItem(item);
    if (content) this.#events.item({ ...content, id: item.id, turnId, isStreaming: !isFinished });
    this.track(item, isFinished);
  }

  delta(params: unknown, turnId: string | null): void {
    const { data } = DeltaSchema.safeParse(params);
    if (data) this.#events.delta({ itemId: data.itemId, turnId, text: data.delta });
  }

  error(params: unknown, turnId: string | null): void {
    const { data } = ErrorSchema.safeParse(params);
    if (data?.willRetry) this.#discardCutMessages();
    if (data) this.#events.item({ id: randomUUID(), turnId, kind: 'notice', text: data.error.message });
  }

  /** A command that is still going when its turn completes has become background work. */
  turnEnded(isCompleted: boolean): void {
    this.#discardCutMessages();
    for (const { id, type } of this.#unfinished.values()) {
      if (!isCompleted || type !== 'commandExecution') this.#unfinished.delete(id);
    }
    this.#reportBackgroundWork();
  }

  /** A message that is cut off never completes, and Codex does not save it. */
  #discardCutMessages(): void {
    for (const { id, type } of this.#unfinished.values()) {
      if (type !== 'agentMessage') continue;
      this.#unfinished.delete(id);
      this.#events.itemDiscarded(id);
    }
  }

  #reportBackgroundWork(): void {
    const isActive = [...this.#unfinished.values()].some(({ type }) => type === 'commandExecution');
    if (isActive !== this.#hasBackgroundWork) this.#events.backgroundWork(isActive);
    this.#hasBackgroundWork = isActive;
  }
}
