import type { IApprovalResponse } from '../../contracts/approvals.ts';
import type { HqError } from '../../contracts/errors.ts';
import { deferred, type IDeferred } from '../../platform/async.ts';
import { promptGone } from '../native-cli.ts';
import type { IProviderPrompt, IProviderSessionEvents } from '../port.ts';
import { CODEX } from './cli.ts';
import type { CodexConnection, IRequestId } from './connection.ts';
import type { IAnswerable } from './requests.ts';

interface IOpenPrompt {
  requestId: IRequestId;
  request: IAnswerable;
  acknowledgement?: IDeferred<void>;
}

/** The open requests of one thread. A reply counts as acknowledged when Codex reports its request resolved. */
export class CodexPrompts {
  readonly #open = new Map<string, IOpenPrompt>();
  readonly #connection: CodexConnection;
  readonly #events: IProviderSessionEvents;

  constructor(connection: CodexConnection, events: IProviderSessionEvents) {
    this.#connection = connection;
    this.#events = events;
  }

  receive(requestId: IRequestId, request: IAnswerable, turns: Pick<IProviderPrompt, 'turnId' | 'originTurnId'>): void {
    const id = String(requestId);
    // A resume replays the requests that are still open.
    if (this.#open.has(id)) return;
    this.#open.set(id, { requestId, request });
    this.#events.prompt({
      id,
      ...turns,
      kind: request.kind,
      isBlocking: request.isBlocking,
      presentation: request.presentation,
    });
  }

  async reply(id: string, response: IApprovalResponse): Promise<void> {
    const prompt = this.#open.get(id);
    if (!prompt) throw promptGone(CODEX, true);
    prompt.acknowledgement = deferred();
    this.#connection.respond(prompt.requestId, prompt.request.nativeResponse(response));
    return prompt.acknowledgement.promise;
  }

  /** Without a reply of ours, another client answered, or the turn was stopped. */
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
