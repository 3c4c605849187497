// Keeps the editor's picture of one conversation: it turns items into updates, and sends no text or call twice.

import { resolve } from 'node:path';
import type { ToolCall } from '@agentclientprotocol/sdk';
import { type Editor, textContent } from './editor.ts';
import { TodoPlan } from './todo-plan.ts';
import { type IShownItem, toToolCall, toToolResult } from './tool-calls.ts';

/** A call that the editor shows as unfinished. */
export interface IOpenCall extends Pick<ToolCall, 'toolCallId' | 'locations' | 'name'> {
  /** The item that began the call. */
  item: IShownItem;
  /** The action ID of its turn. Null for a call from the saved history. */
  actionId: string | null;
}

export class ConversationView {
  readonly #editor: Editor;
  readonly #workingDirectory: string;
  readonly #plan = new TodoPlan();
  /** How much of each of the agent's messages has been sent, under the ID that it streamed with and under its own. */
  readonly #sentLengths = new Map<string, number>();
  readonly #openCalls = new Map<string, IOpenCall>();
  /** The IDs of the calls and the other items that have been shown in their final form. */
  readonly #finished = new Set<string>();
  /** The checklist of each to-do call whose result has yet to come, by its `callId`. */
  readonly #openTodos = new Map<string, string>();
  /** The last message of each turn as far as it has been sent, by action ID. The history's is under null. */
  readonly #lastMessages = new Map<string | null, { id: string; text: string }>();

  constructor(editor: Editor, workingDirectory: string) {
    this.#editor = editor;
    this.#workingDirectory = workingDirectory;
  }

  readonly resolvePath = (path: string): string => resolve(this.#workingDirectory, path);

  /** The calls that have no result yet, oldest first. */
  openCalls(): IOpenCall[] {
    return [...this.#openCalls.values()];
  }

  /** Shows the part of a message that has not been sent. `offset` is where `text` starts in the message. */
  async showText(id: string, offset: number, text: string, actionId: string | null): Promise<void> {
    const unsent = text.slice(Math.max(0, (this.#sentLengths.get(id) ?? 0) - offset));
    if (unsent === '') return;
    this.#sentLengths.set(id, offset + text.length);
    const last = this.#lastMessages.get(actionId);
    this.#lastMessages.set(actionId, { id, text: (last?.id === id ? last.text : '') + unsent });
    await this.#editor.say(id, unsent);
  }

  /** Shows whatever streaming missed of a turn's final message, as it does when the controller was restarted. */
  async showAnswer(actionId: string, answer: string): Promise<void> {
    // A turn that ended while the history was being replayed has its last message there.
    const last = this.#lastMessages.get(actionId) ?? this.#lastMessages.get(null);
    if (last && answer.startsWith(last.text)) await this.showText(last.id, 0, answer, actionId);
    // An answer that was continued past the model's output limit was streamed as several messages.
    else if (!last || !answer.endsWith(last.text)) await this.showText(actionId, 0, answer, actionId);
    this.#lastMessages.delete(actionId);
  }

  /** Shows any item but a person's message, which the editor already has unless the history is being replayed. */
  async showItem(item: IShownItem, actionId: string | null): Promise<void> {
    const { id, kind, text, ofSubagentId } = item;
    // A subagent's calls are shown, but its words and its to-do list would be taken for the agent's own.
    if (ofSubagentId && (kind === 'user-message' || kind === 'agent-message' || kind === 'todo-list')) return;
    if (kind === 'agent-message') return this.#showMessage(item, actionId);
    if (kind === 'user-message') this.#lastMessages.delete(null);
    else if (kind === 'todo-list' || this.#openTodos.has(item.callId ?? '')) await this.#showTodos(item);
    else if (kind !== 'notice' && kind !== 'unsupported') await this.#showCall(item, actionId);
    else if (item.state !== 'streaming' && text !== '' && !this.#finished.has(id)) {
      this.#finished.add(id);
      await this.#editor.notice('info', kind === 'notice' ? text : `The agent reported a ${text}, which is not shown.`);
    }
  }

  /** Marks the unfinished calls of a turn, or with null those of the history, as failed, so that none spins for ever. */
  async abandonCalls(actionId: string | null): Promise<void> {
    for (const { toolCallId } of this.openCalls().filter((call) => call.actionId === actionId)) {
      this.#openCalls.delete(toolCallId);
      const content = [textContent('The turn ended before this call reported a result.')];
      await this.#editor.update({ sessionUpdate: 'tool_call_update', toolCallId, status: 'failed', content });
    }
  }

  async #showMessage({ id, replacesId, text }: IShownItem, actionId: string | null): Promise<void> {
    const streamedId = replacesId && !this.#sentLengths.has(id) ? replacesId : id;
    await this.showText(streamedId, 0, text, actionId);
    const length = this.#sentLengths.get(streamedId) ?? 0;
    for (const each of [id, replacesId ?? id]) this.#sentLengths.set(each, length);
  }

  async #showTodos({ kind, text, callId, outcome }: IShownItem): Promise<void> {
    if (callId !== null && this.#finished.has(callId)) return;
    if (callId !== null && outcome === null) return void this.#openTodos.set(callId, text);
    const checklist = kind === 'todo-list' ? text : (this.#openTodos.get(callId ?? '') ?? '');
    if (callId !== null) this.#finished.add(callId);
    this.#openTodos.delete(callId ?? '');
    if (outcome !== null && outcome !== 'succeeded') return;
    await this.#editor.update({ sessionUpdate: 'plan', entries: this.#plan.apply(checklist, text) });
  }

  async #showCall(item: IShownItem, actionId: string | null): Promise<void> {
    const toolCallId = item.callId ?? item.id;
    if (this.#finished.has(toolCallId)) return;
    const open = this.#openCalls.get(toolCallId);
    const isResult = open !== undefined && open.item.id !== item.id;
    const call = toToolCall(item, this.resolvePath);
    if (call.status === 'in_progress') {
      this.#openCalls.set(toolCallId, { toolCallId, locations: call.locations, name: call.name, item, actionId });
    } else {
      this.#openCalls.delete(toolCallId);
      this.#finished.add(toolCallId);
    }
    if (!open) return this.#editor.update({ sessionUpdate: 'tool_call', ...call });
    const change = isResult ? toToolResult(item, this.resolvePath) : call;
    await this.#editor.update({ sessionUpdate: 'tool_call_update', toolCallId, ...change });
  }
}
