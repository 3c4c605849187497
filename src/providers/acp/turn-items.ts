import { NativeIdSchema } from '../../contracts/primitives.ts';
import type { IDialect } from './dialects.ts';
import type { IToolCall, IUpdate } from './frames.ts';
import { blockText, type IEntryContent, isFinished, mergeCall, presentCall } from './tool-calls.ts';

export interface IEntry extends IEntryContent {
  id: string;
  turnId: string;
}

export interface IEntrySink {
  entry(entry: IEntry, isStreaming: boolean): void;
  delta?(itemId: string, text: string): void;
  discard?(itemId: string): void;
}

/** Turns the updates of one turn, live or loaded, into items. */
export class TurnItems {
  readonly turnId: string;
  /** The last message of the agent that has ended. */
  answer: string | null = null;
  readonly #dialect: IDialect;
  readonly #cwd: string;
  readonly #sink: IEntrySink;
  readonly #calls = new Map<string, { id: string; call: IToolCall }>();
  #message: { id: string; messageId: string | undefined; text: string } | undefined;
  #count = 0;

  constructor(turnId: string, dialect: IDialect, cwd: string, sink: IEntrySink) {
    this.turnId = turnId;
    this.#dialect = dialect;
    this.#cwd = cwd;
    this.#sink = sink;
  }

  get hasCalls(): boolean {
    return this.#calls.size > 0;
  }

  call(toolCallId: string): IToolCall | undefined {
    return this.#calls.get(toolCallId)?.call;
  }

  add(content: IEntryContent, id: string = this.#nextId()): void {
    this.#sink.entry({ ...content, id, turnId: this.turnId }, false);
  }

  take(update: IUpdate): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        if (update._meta?.reset && this.#message) this.#discardMessage(this.#message.id);
        this.#addText(update.messageId, blockText(update.content));
        break;
      case 'tool_call':
      case 'tool_call_update':
        this.takeCall(update);
        break;
      case 'plan': {
        const lines = update.entries.map(
          ({ content, status }) => `- [${status === 'completed' ? 'x' : ' '}] ${content}`,
        );
        this.add({ kind: 'notice', text: lines.join('\n') }, `${this.turnId}:plan`);
        break;
      }
    }
  }

  takeCall(update: IToolCall): void {
    const known = this.#calls.get(update.toolCallId);
    if (!known) this.#endMessage();
    const id = known?.id ?? NativeIdSchema.safeParse(update.toolCallId).data ?? this.#nextId();
    const call = mergeCall(known?.call, update);
    this.#calls.set(update.toolCallId, { id, call });
    this.#sink.entry({ ...presentCall(call, this.#dialect, this.#cwd), id, turnId: this.turnId }, !isFinished(call));
  }

  /** A call that is still open will never be heard of again. */
  end(): void {
    this.#endMessage();
    for (const { call } of this.#calls.values())
      if (!isFinished(call)) this.takeCall({ toolCallId: call.toolCallId, status: 'failed' });
  }

  #nextId(): string {
    return `${this.turnId}:${++this.#count}`;
  }

  #addText(messageId: string | undefined, text: string): void {
    if (text === '') return;
    if (messageId !== this.#message?.messageId) this.#endMessage();
    this.#message ??= { id: this.#nextId(), messageId, text: '' };
    this.#message.text += text;
    this.#sink.delta?.(this.#message.id, text);
  }

  #discardMessage(id: string): void {
    this.#message = undefined;
    this.#sink.discard?.(id);
  }

  #endMessage(): void {
    if (!this.#message) return;
    const { id, text } = this.#message;
    this.#message = undefined;
    this.answer = text;
    this.add({ kind: 'agent-message', text }, id);
  }
}
