import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { IProviderSessionEvents } from '../port.ts';
import type { IItemAddress } from '../port-history.ts';
import { CALL_CUT_SHORT } from '../readable.ts';
import type { IItemContent } from '../stored-items.ts';
import { optionalFlag } from '../wire.ts';
import { type IChange, type IItem, presentItem } from './items.ts';

const EARLY_NOTICES = 16;

const DeltaSchema = z.object({ itemId: z.string(), delta: z.string() });
const ErrorSchema = z.object({ willRetry: optionalFlag, error: z.object({ message: z.string() }) });

/** Where a notification belongs: `turnId` is the turn that callers know, and `nativeTurnId` the one that Codex names. */
export interface ITurnPlace {
  turnId: string | null;
  nativeTurnId: string | null;
}

/** Turns the notifications of a thread, or of one subagent, into live items, and knows which have not finished. */
export class CodexLiveOutput {
  readonly #events: IProviderSessionEvents;
  readonly #ofSubagentId: string | undefined;
  readonly #unfinished = new Map<string, IItem>();
  /** The latest item that Codex has saved. In history, the items that Codex does not save are inserted after it. */
  #lastSaved: IItemAddress | undefined;
  /** The notices that came before a turn's first item. They are shown after that item, as a part of that turn. */
  #early: IItemContent[] = [];

  constructor(events: IProviderSessionEvents, ofSubagentId?: string) {
    this.#events = events;
    this.#ofSubagentId = ofSubagentId;
  }

  get hasCommands(): boolean {
    return [...this.#unfinished.values()].some(({ type }) => type === 'commandExecution');
  }

  /** Whether Codex has saved an item yet. History can show an unsaved item only after a saved one. */
  get hasSavedItem(): boolean {
    return this.#lastSaved !== undefined;
  }

  changesOf(itemId: string): IChange[] {
    return this.#unfinished.get(itemId)?.changes ?? [];
  }

  item(item: IItem, { turnId, nativeTurnId }: ITurnPlace, isFinished: boolean): void {
    // Steering cuts off the message that the model was writing.
    if (item.type === 'userMessage') this.#endCutMessages(turnId);
    if (isFinished) this.#unfinished.delete(item.id);
    else this.#unfinished.set(item.id, item);
    const content = presentItem(item);
    if (!content) return;
    if (isFinished && nativeTurnId) this.#lastSaved = { turnId: nativeTurnId, nativeItemId: item.id };
    this.#events.item({ ...content, id: item.id, turnId, ofSubagentId: this.#ofSubagentId, isStreaming: !isFinished });
    if (isFinished) this.#showEarly(turnId);
  }

  delta(params: unknown, turnId: string | null): void {
    const { data } = DeltaSchema.safeParse(params);
    if (!data) return;
    const message = this.#unfinished.get(data.itemId);
    if (message) message.text = (message.text ?? '') + data.delta;
    if (!this.#ofSubagentId) this.#events.delta({ itemId: data.itemId, turnId, text: data.delta });
  }

  error(params: unknown, turnId: string | null): void {
    const { data } = ErrorSchema.safeParse(params);
    if (!data) return;
    // Codex retries the request, and streams the message again from its start.
    if (data.willRetry) for (const { id } of this.#takeCutMessages()) this.#events.itemDiscarded(id);
    else this.#endCutMessages(turnId);
    this.addUnsaved({ kind: 'notice', text: data.error.message }, turnId);
  }

  /** Reports an item that Codex does not save, and marks it so that the controller keeps it for history. */
  addUnsaved(content: IItemContent, turnId: string | null, id: string = randomUUID()): void {
    this.#events.item({ ...content, id, turnId, ofSubagentId: this.#ofSubagentId, unsavedAfter: this.#lastSaved });
  }

  notice(content: IItemContent, turnId: string | null): void {
    if (this.#lastSaved) this.addUnsaved(content, turnId);
    else this.#early = [...this.#early, content].slice(-EARLY_NOTICES);
  }

  turnStarted(): void {
    this.#lastSaved = undefined;
  }

  /** Notes a turn's end. A command that is still running goes on until it is stopped. */
  turnEnded(turnId: string | null): void {
    this.#showEarly(turnId);
    this.#endCutMessages(turnId);
    for (const item of this.#unfinished.values()) {
      // Codex saves a tool call only with its result.
      if (item.type === 'mcpToolCall' || item.type === 'dynamicToolCall')
        this.addUnsaved(
          { kind: 'tool', text: `${presentItem(item)?.text}\n${CALL_CUT_SHORT}`, outcome: 'failed' },
          turnId,
          item.id,
        );
      if (item.type !== 'commandExecution') this.#unfinished.delete(item.id);
    }
  }

  forgetCommands(): void {
    for (const { id, type } of this.#unfinished.values()) if (type === 'commandExecution') this.#unfinished.delete(id);
  }

  #showEarly(turnId: string | null): void {
    for (const content of this.#early.splice(0)) this.addUnsaved(content, turnId);
  }

  #takeCutMessages(): IItem[] {
    const messages = [...this.#unfinished.values()].filter(({ type }) => type === 'agentMessage');
    for (const { id } of messages) this.#unfinished.delete(id);
    return messages;
  }

  /** Keeps the messages that were cut off. Codex never completes or saves one, but the person has read it. */
  #endCutMessages(turnId: string | null): void {
    for (const { id, text } of this.#takeCutMessages()) {
      if (text) this.addUnsaved({ kind: 'agent-message', text }, turnId, id);
      else this.#events.itemDiscarded(id);
    }
  }
}
