import { randomUUID } from 'node:crypto';
import type { IProviderSessionEvents } from '../port.ts';
import type { IMessageFrame, IStreamFrame, ISystemFrame } from './frames.ts';
import { presentMessage } from './items.ts';

/** Turns the main conversation's frames into live items. A subagent's own messages are left out, as in the CLI. */
export class ClaudeLiveOutput {
  readonly #events: IProviderSessionEvents;
  /** The temporary ID of the text being streamed. Its real ID comes only with the finished block. */
  #partialId: string | null = null;

  constructor(events: IProviderSessionEvents) {
    this.#events = events;
  }

  stream({ event, parent_tool_use_id }: IStreamFrame, turnId: string | null): void {
    if (parent_tool_use_id) return;
    if (event?.type === 'message_start') this.discardPartial();
    if (event?.delta?.type !== 'text_delta' || !event.delta.text) return;
    this.#partialId ??= `partial-${randomUUID()}`;
    this.#events.delta({ itemId: this.#partialId, turnId, text: event.delta.text });
  }

  /** `isLiteral` says that the frame is the echo of text that we sent as text. */
  message(frame: IMessageFrame, turnId: string | null, isLiteral: boolean): void {
    if (frame.parent_tool_use_id || frame.isSynthetic) return;
    const content = presentMessage({
      role: frame.type,
      content: frame.message?.content,
      toolResult: frame.tool_use_result,
      isApiError: frame.is_api_error_message,
      isLiteral,
    });
    if (!content) return;
    const replacesId = content.kind === 'agent-message' ? this.#partialId : null;
    if (replacesId) this.#partialId = null;
    this.#events.item({ ...content, id: frame.uuid ?? randomUUID(), turnId, replacesId });
  }

  /** The CLI retries for minutes. Without a notice, that would look like a hang. */
  retrying({ attempt = 1, error_status }: ISystemFrame, turnId: string | null): void {
    const text = `The model request failed${error_status ? ` with HTTP ${error_status}` : ''}. Retrying (attempt ${attempt}).`;
    this.#events.item({ id: randomUUID(), turnId, kind: 'notice', text });
  }

  /** Text that never got its finished block was cut off, and the CLI has dropped it. */
  discardPartial(): void {
    if (this.#partialId) this.#events.itemDiscarded(this.#partialId);
    this.#partialId = null;
  }
}
