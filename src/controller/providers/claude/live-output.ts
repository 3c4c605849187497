import { randomUUID } from 'node:crypto';
import type { IProviderSessionEvents } from '../port.ts';
import { entryOf } from '../wire.ts';
import type { IMessageFrame, IStreamFrame, ISystemFrame } from './frames.ts';
import { presentMessage } from './items.ts';
import { NOTICE_READERS } from './notices.ts';
import { subagentIdOf } from './own-tools.ts';
import { asText } from './untyped-json.ts';

interface IMessageSource {
  turnId: string | null;
  /** For a subagent's message: the tool call that started the subagent. */
  subagentCallId: string | undefined;
  /**
   * Whether the message is the CLI's echo of plain text that we sent, so that anything in it that looks like the CLI's
   * markup is only text.
   */
  isLiteral: boolean;
}

/** Turns the CLI's stream-json messages into the items that are shown while a turn runs. */
export class ClaudeLiveOutput {
  readonly #events: IProviderSessionEvents;
  /** The temporary ID of the text being streamed. Its real ID comes only with the finished block. */
  #partialId: string | null = null;
  /** The latest prompt that we sent. Its content is dropped once it has been shown. */
  #prompt: { id: string; content: unknown } | null = null;

  constructor(events: IProviderSessionEvents) {
    this.#events = events;
  }

  /** Handles a streaming event of the main agent. A subagent's messages are shown only when they are complete. */
  stream({ event }: IStreamFrame, turnId: string | null): void {
    if (event?.type === 'message_start') this.discardPartial();
    if (event?.delta?.type !== 'text_delta' || !event.delta.text) return;
    this.#partialId ??= `partial-${randomUUID()}`;
    this.#events.delta({ itemId: this.#partialId, turnId, text: event.delta.text });
  }

  promptSent(id: string, content: unknown): void {
    this.#prompt = { id, content };
  }

  /** Shows a prompt as its turn starts. The CLI echoes it only when the model begins to answer, which can take long. */
  promptStarted(id: string): void {
    const content = this.#prompt?.id === id ? this.#prompt.content : null;
    const shown = content === null ? null : presentMessage({ role: 'user', content, isLiteral: true, sessionId: '' });
    if (!shown) return;
    this.#prompt = { id, content: null };
    this.#events.item({ ...shown, id, turnId: id });
  }

  message(frame: IMessageFrame, { turnId, subagentCallId, isLiteral }: IMessageSource): void {
    const { session_id: sessionId = '' } = frame;
    for (const id of frame.supersedes) this.#events.itemDiscarded(id);
    const isShown = frame.isReplay && this.#prompt?.id === frame.uuid && this.#prompt?.content === null;
    if (frame.isSynthetic || isShown) return;
    const content = presentMessage({
      role: frame.type,
      content: frame.message?.content,
      toolResult: frame.tool_use_result,
      isApiError: frame.is_api_error_message,
      isLiteral,
      sessionId,
    });
    // A subagent's first user message is left out, since the item that started it shows that prompt already.
    if (!content || (subagentCallId && content.kind === 'user-message')) return;
    const ofSubagentId = subagentCallId && subagentIdOf(sessionId, subagentCallId);
    const replacesId = content.kind === 'agent-message' && !ofSubagentId ? this.#partialId : null;
    if (replacesId) this.#partialId = null;
    this.#events.item({ ...content, id: frame.uuid ?? randomUUID(), turnId, replacesId, ofSubagentId });
  }

  system(frame: ISystemFrame, turnId: string | null): void {
    for (const id of frame.retracted_message_uuids) this.#events.itemDiscarded(id);
    const text = entryOf(NOTICE_READERS, frame.subtype)?.(frame);
    if (text) this.#events.item({ id: asText(frame.uuid) ?? randomUUID(), turnId, kind: 'notice', text });
  }

  /** Discards streamed text that never got its finished block. It was cut off, and the CLI has dropped it. */
  discardPartial(): void {
    if (this.#partialId) this.#events.itemDiscarded(this.#partialId);
    this.#partialId = null;
  }
}
