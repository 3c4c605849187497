import { NativeIdSchema } from '../../contracts/primitives.ts';
import { describeTodos } from '../readable.ts';
import { blockText } from './content.ts';
import type { IDialect } from './dialects.ts';
import type { IToolCall, IUpdate } from './frames.ts';
import { type IEntryContent, isFinished, mergeCall, presentCall } from './tool-calls.ts';

const COMPACTION_STATES: ReadonlyMap<string, string> = new Map([
  ['in_progress', 'The context is being compacted.'],
  ['completed', 'The context was compacted.'],
  ['failed', 'The context could not be compacted.'],
  ['cancelled', 'Compacting the context was canceled.'],
]);

export interface IEntry extends IEntryContent {
  id: string;
  turnId: string;
}

export interface IEntrySink {
  entry(entry: IEntry, isStreaming: boolean): void;
  delta?(itemId: string, text: string): void;
  discard?(itemId: string): void;
}

/** Whether an update is part of a conversation, as opposed to news about the session. */
export function isConversation(update: IUpdate): boolean {
  return 'content' in update || 'toolCallId' in update || 'entries' in update || 'compactionId' in update;
}

/** Turns the updates of one turn, live or loaded, into items. */
export class TurnItems {
  readonly turnId: string;
  /** The last message of the agent that has ended. */
  answer: string | null = null;
  /** The calls that were not allowed to run. The protocol reports those as failed, or even as completed. */
  readonly deniedCallIds: Set<string> = new Set();
  readonly #dialect: IDialect;
  readonly #cwd: string;
  readonly #sink: IEntrySink;
  readonly #calls = new Map<string, { id: string; call: IToolCall }>();
  /** The ID of the item for each compaction. */
  readonly #compactions = new Map<string, string>();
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
      case 'plan':
        // When messages have no IDs, only another kind of update marks the end of one.
        if (this.#message?.messageId === undefined) this.#endMessage();
        this.add({ kind: 'todo-list', text: describeTodos(update.entries) }, `${this.turnId}:plan`);
        break;
      case 'notice': {
        const heading = update.severity === 'warning' ? 'Warning: ' : update.severity === 'error' ? 'Error: ' : '';
        this.add({ kind: 'notice', text: `${heading}${update.title}\n${update.description ?? ''}`.trim() });
        break;
      }
      case 'compaction_update': {
        const id = this.#compactions.get(update.compactionId) ?? this.#nextId();
        const text = COMPACTION_STATES.get(update.status) ?? `The context's compaction is ${update.status}.`;
        this.#compactions.set(update.compactionId, id);
        this.add({ kind: 'notice', text: `${text} ${update.error ?? ''}`.trim() }, id);
        break;
      }
      case 'current_mode_update':
        this.add({ kind: 'notice', text: `The agent switched to its mode "${update.currentModeId}".` });
        break;
      // These updates make no item here: `Replay` handles user messages, and `Selectors` handles changes of options.
      case 'user_message_chunk':
      case 'config_option_update':
        break;
      default:
        update satisfies never;
    }
  }

  takeCall(update: IToolCall): void {
    const known = this.#calls.get(update.toolCallId);
    if (!known) this.#endMessage();
    const id = known?.id ?? NativeIdSchema.safeParse(update.toolCallId).data ?? this.#nextId();
    const call = mergeCall(known?.call, update);
    this.#calls.set(update.toolCallId, { id, call });
    const denial = isFinished(call) && this.deniedCallIds.has(call.toolCallId) && ({ outcome: 'denied' } as const);
    this.#sink.entry(
      { ...presentCall(call, this.#dialect, this.#cwd), ...denial, id, turnId: this.turnId },
      !isFinished(call),
    );
  }

  /** Ends the turn's items. The agent will send no more updates for a call that is still open. */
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
