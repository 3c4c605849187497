// The editor's side of one session: the updates and the requests that we send it.

import { randomUUID } from 'node:crypto';
import {
  type AgentConnection,
  type ClientCapabilities,
  type CreateElicitationRequest,
  type CreateElicitationResponse,
  methods,
  type PermissionOption,
  type RequestPermissionOutcome,
  type SessionUpdate,
  type ToolCallContent,
  type ToolCallUpdate,
} from '@agentclientprotocol/sdk';
import { ignore } from '../../shared/base/async.ts';

export function textContent(text: string): ToolCallContent {
  return { type: 'content', content: { type: 'text', text } };
}

/** Text in a code fence that the text cannot close, since editors draw what we send as Markdown. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text.replace(/\n$/, '')}\n${fence}`;
}

export class Editor {
  readonly sessionId: string;
  readonly capabilities: ClientCapabilities;
  readonly #connection: AgentConnection;
  /** The ID of the agent's message that the last update belonged to, if it belonged to one. */
  #openMessageId: string | undefined;

  constructor(connection: AgentConnection, capabilities: ClientCapabilities, sessionId: string) {
    this.#connection = connection;
    this.capabilities = capabilities;
    this.sessionId = sessionId;
  }

  get hasLeft(): boolean {
    return this.#connection.signal.aborted;
  }

  /** Sends an update. It never rejects, since an editor that has left must not affect the turn. */
  update(update: SessionUpdate): Promise<void> {
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'user_message_chunk')
      this.#openMessageId = undefined;
    const { client } = this.#connection;
    return client.notify(methods.client.session.update, { sessionId: this.sessionId, update }).catch(ignore);
  }

  /** Adds to one of the agent's messages. Two in a row get a blank line between them, as some editors ignore the IDs. */
  say(messageId: string, text: string): Promise<void> {
    const gap = this.#openMessageId !== undefined && this.#openMessageId !== messageId ? '\n\n' : '';
    this.#openMessageId = messageId;
    return this.update({
      sessionUpdate: 'agent_message_chunk',
      messageId,
      content: { type: 'text', text: gap + text },
    });
  }

  /** Notes that the editor has drawn a prompt, so that the next message needs no blank line before it. */
  notePrompt(): void {
    this.#openMessageId = undefined;
  }

  /** Shows text that is not the agent's own: as a notice where the editor has those, and otherwise as a quotation. */
  notice(severity: 'info' | 'warning' | 'error', text: string): Promise<void> {
    if (!this.capabilities.session?.notices) return this.say(randomUUID(), text.replace(/^/gm, '> '));
    const [title = '', ...rest] = text.split('\n');
    return this.update({ sessionUpdate: 'notice', severity, title, description: rest.join('\n') || undefined });
  }

  /** Asks for a permission. When `signal` aborts, the request is withdrawn and the promise rejects at once. */
  async requestPermission(
    toolCall: ToolCallUpdate,
    options: PermissionOption[],
    signal: AbortSignal,
  ): Promise<RequestPermissionOutcome> {
    const { outcome } = await this.#connection.client.request(
      methods.client.session.requestPermission,
      { sessionId: this.sessionId, toolCall, options },
      { cancellationSignal: signal, stopWaitingOnCancel: true },
    );
    return outcome;
  }

  /** Shows a form or a link. `signal` works as for `requestPermission`. */
  elicit(request: CreateElicitationRequest, signal: AbortSignal): Promise<CreateElicitationResponse> {
    const options = { cancellationSignal: signal, stopWaitingOnCancel: true };
    return this.#connection.client.request(methods.client.elicitation.create, request, options);
  }
}
