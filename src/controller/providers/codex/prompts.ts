import { deferred, type IDeferred, ignore } from '../../../shared/base/async.ts';
import type { HqError } from '../../../shared/base/errors.ts';
import type { IApprovalResponse } from '../../contracts/threads/approvals.ts';
import { promptGone } from '../cli-errors.ts';
import type { IProviderSessionEvents } from '../port.ts';
import { CODEX } from './cli.ts';
import type { CodexConnection } from './connection.ts';
import type { IAnswerable } from './requests.ts';
import type { IRequestId } from './rpc.ts';
import { makeApprovedFolders } from './sandbox.ts';

interface IOpenPrompt {
  requestId: IRequestId;
  request: IAnswerable;
  /** The subagent that asks, if one does. */
  subagentId: string | undefined;
  onReplied(response: IApprovalResponse): void;
  acknowledgement?: IDeferred<void>;
}

/** The open requests of one thread. A reply counts as acknowledged when Codex reports its request resolved. */
export class CodexPrompts {
  readonly #open = new Map<string, IOpenPrompt>();
  readonly #askedItemIds = new Set<unknown>();
  readonly #connection: CodexConnection;
  readonly #events: IProviderSessionEvents;

  constructor(connection: CodexConnection, events: IProviderSessionEvents) {
    this.#connection = connection;
    this.#events = events;
  }

  noteAsked(params: unknown): void {
    this.#askedItemIds.add((params as { itemId?: unknown } | null)?.itemId);
  }

  /** Whether Codex put a request to us about an item that has now ended. */
  wasAsked(itemId: string): boolean {
    return this.#askedItemIds.delete(itemId);
  }

  receive(
    requestId: IRequestId,
    request: IAnswerable,
    { turnId, subagentId }: { turnId: string | null; subagentId: string | undefined },
    onReplied: IOpenPrompt['onReplied'],
  ): void {
    const id = String(requestId);
    // A resume replays the requests that are still open.
    if (this.#open.has(id)) return;
    this.#open.set(id, { requestId, request, subagentId, onReplied });
    this.#events.prompt({
      id,
      turnId,
      kind: request.kind,
      isBlocking: request.isBlocking,
      presentation: request.presentation,
      edits: request.edits,
    });
  }

  /** Adds a note to what the asking agent's model reads next, since Codex takes no reason with a refusal. */
  async explain(id: string, ownThreadId: string, text: string): Promise<void> {
    const threadId = this.#open.get(id)?.subagentId ?? ownThreadId;
    const items = [{ type: 'message', role: 'developer', content: [{ type: 'input_text', text }] }];
    await this.#connection.request('thread/inject_items', { threadId, items }).catch(ignore);
  }

  async reply(id: string, response: IApprovalResponse): Promise<void> {
    const prompt = this.#open.get(id);
    if (!prompt) throw promptGone(CODEX, true);
    prompt.acknowledgement = deferred();
    makeApprovedFolders(prompt.request, response);
    this.#connection.respond(prompt.requestId, prompt.request.nativeResponse(response));
    prompt.onReplied(response);
    return prompt.acknowledgement.promise;
  }

  /**
   * Called when Codex reports a request as resolved. If we sent no reply, another client answered it or the turn was
   * stopped.
   */
  resolved(requestId: IRequestId): void {
    const id = String(requestId);
    const prompt = this.#open.get(id);
    this.#open.delete(id);
    if (prompt?.acknowledgement) prompt.acknowledgement.resolve();
    else if (prompt) this.#events.promptExpired(id);
  }

  abandon(error: HqError): void {
    for (const { acknowledgement } of this.#open.values()) acknowledgement?.reject(error);
    this.#open.clear();
  }
}
