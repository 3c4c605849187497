import { deferred, type IDeferred } from '../../../shared/base/async.ts';
import type { HqError } from '../../../shared/base/errors.ts';
import type { IApprovalResponse } from '../../contracts/threads/approvals.ts';
import { promptGone } from '../cli-errors.ts';
import type { IProviderSessionEvents } from '../port.ts';
import { CLAUDE } from './cli.ts';
import type { ClaudeConnection } from './connection.ts';
import { type IAnswerable, readRequest } from './requests.ts';

interface IOpenPrompt {
  request: IAnswerable;
  turnId: string | null;
  acknowledgement?: IDeferred<void>;
}

/** The folder in which a tool call would run. */
type IFolderFinder = (toolUseId: string) => string | undefined;

/** The permission requests of one process. A reply counts as acknowledged when the tool's result comes back. */
export class ClaudePrompts {
  readonly #open = new Map<string, IOpenPrompt>();
  readonly #connection: ClaudeConnection;
  readonly #events: IProviderSessionEvents;
  readonly #folderOf: IFolderFinder;

  constructor(connection: ClaudeConnection, events: IProviderSessionEvents, folderOf: IFolderFinder) {
    this.#folderOf = folderOf;
    this.#connection = connection;
    this.#events = events;
  }

  get isWaiting(): boolean {
    return this.#open.size > 0;
  }

  /** `turnOf` gives the turn that an agent works for, where no ID means the thread's own agent. */
  receive(id: string, native: unknown, turnOf: (agentId: string | undefined) => string | null): void {
    // A repeated `initialize` replays the requests that are still open.
    if (this.#open.has(id)) return;
    const request = readRequest(native);
    if (!request) {
      this.#connection.respond(id, { error: 'jg-agent-hq does not support this request.' });
      return;
    }
    const { kind, edits, detailPath, isBlocking, agentId, toolUseId } = request;
    const cwd = kind === 'command' && toolUseId ? this.#folderOf(toolUseId) : undefined;
    const presentation = cwd ? { ...request.presentation, cwd } : request.presentation;
    const turnId = turnOf(agentId);
    this.#open.set(id, { request, turnId });
    this.#events.prompt({ id, turnId, isBlocking, kind, presentation, edits, detailPath });
  }

  async reply(id: string, response: IApprovalResponse, reason: string | undefined): Promise<void> {
    const prompt = this.#open.get(id);
    if (!prompt) throw promptGone(CLAUDE, true);
    prompt.acknowledgement = deferred();
    this.#connection.respond(id, { response: prompt.request.nativeResponse(response, reason) });
    return prompt.acknowledgement.promise;
  }

  /**
   * Acknowledges the reply to an elicitation. That has no tool result, so the CLI's echo of our response is the proof
   * that it was read.
   */
  echoed(id: string): void {
    const prompt = this.#open.get(id);
    if (prompt?.request.toolUseId !== null || !prompt.acknowledgement) return;
    this.#open.delete(id);
    prompt.acknowledgement.resolve();
  }

  toolFinished(toolUseId: string): void {
    for (const [id, { request, acknowledgement }] of this.#open) {
      if (request.toolUseId !== toolUseId) continue;
      if (acknowledgement) this.#open.delete(id);
      acknowledgement?.resolve();
      this.expire(id);
    }
  }

  expire(id: string, error: HqError = promptGone(CLAUDE, false)): void {
    const prompt = this.#open.get(id);
    if (!prompt) return;
    this.#open.delete(id);
    prompt.acknowledgement?.reject(error);
    this.#events.promptExpired(id);
  }

  expireTurn(turnId: string): void {
    for (const [id, prompt] of this.#open) if (prompt.turnId === turnId) this.expire(id);
  }

  expireAll(error: HqError): void {
    for (const id of this.#open.keys()) this.expire(id, error);
  }
}
