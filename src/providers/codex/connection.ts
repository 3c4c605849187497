import { z } from 'zod';
import { HqError } from '../../contracts/errors.ts';
import { ignore, onAbort } from '../../platform/async.ts';
import { VERSION } from '../../platform/build.ts';
import { PendingCalls, refused } from '../native-cli.ts';
import { optional, optionalFlag, optionalText } from '../wire.ts';
import { CODEX } from './cli.ts';
import type { ITransport, ITransportOpener } from './transport.ts';

export type IRequestId = string | number;

/** A notification or, when it has an `id`, a request from the server. */
export interface IServerMessage {
  id: IRequestId | undefined;
  method: string;
  params: unknown;
}

export interface IThreadListener {
  receive(message: IServerMessage): void;
  lost(loss: { error: HqError; isStopped: boolean }): void;
}

const MessageSchema = z.object({
  id: optional(z.union([z.string(), z.number()])),
  method: optionalText,
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: optional(z.object({ message: optionalText })),
});
const AddressSchema = z.object({ threadId: optionalText }).catch({ threadId: undefined });
const AccountSchema = z.object({ account: z.unknown().optional(), requiresOpenaiAuth: optionalFlag });
const ThreadReadSchema = z.object({ thread: z.object({ parentThreadId: optionalText }) });

/** Nearly every error has the same code, so only the text tells these apart. */
const KNOWN_REFUSALS: readonly [pattern: RegExp, message: string][] = [
  [/already has an active writer/, 'Another Codex process has this session open. Close it there, then try again.'],
  [/no rollout found/, 'codex no longer has the history of this session. Start a new thread.'],
];

function refusal(method: string, reason: string = ''): HqError {
  const message = KNOWN_REFUSALS.find(([pattern]) => pattern.test(reason))?.[1];
  if (!message) return refused(CODEX, method, reason);
  return new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause: reason, nativeRejection: true });
}

/** One JSON-RPC connection to an app-server, which carries any number of threads. */
export class CodexConnection {
  version: string | null = null;
  readonly #calls = new PendingCalls();
  readonly #listeners = new Map<string, IThreadListener>();
  /** For each subagent's thread that has asked for something, the thread of ours that it works for. */
  readonly #owners = new Map<string, string>();
  #transport!: ITransport;
  #lastId = 0;

  static async open(openTransport: ITransportOpener, signal: AbortSignal): Promise<CodexConnection> {
    const connection = new CodexConnection();
    connection.#transport = await openTransport((message: unknown): void => connection.#receive(message));
    void connection.ended.then((loss): void => {
      for (const listener of connection.#listeners.values()) listener.lost(loss);
      connection.#calls.fail(loss.error);
    });
    const stopWatching = onAbort(signal, () => void connection.close().catch(ignore));
    try {
      const clientInfo = { name: 'jg-agent-hq', version: VERSION };
      const reply = await connection.request('initialize', { clientInfo, capabilities: { experimentalApi: true } });
      connection.version =
        z
          .object({ userAgent: optionalText })
          .parse(reply)
          .userAgent?.match(/\/(\S+)/)?.[1] ?? null;
      connection.#transport.send({ method: 'initialized' });
      return connection;
    } catch (error) {
      await connection.close();
      throw error;
    } finally {
      stopWatching();
    }
  }

  get isShared(): boolean {
    return this.#transport.isShared;
  }

  get ended(): ITransport['ended'] {
    return this.#transport.ended;
  }

  async request(method: string, params: object): Promise<unknown> {
    const id = ++this.#lastId;
    const answer = this.#calls.expect(String(id));
    this.#transport.send({ id, method, params });
    const { result, error } = (await answer) as z.infer<typeof MessageSchema>;
    if (error) throw refusal(method, error.message);
    return result;
  }

  respond(id: IRequestId, result: object): void {
    this.#transport.send({ id, result });
  }

  /** On a shared server the first reply wins, even an error, so never refuse what may be another client's. */
  refuse(id: IRequestId): void {
    this.#transport.send({ id, error: { code: -32601, message: 'jg-agent-hq does not support this request.' } });
  }

  /** False only when Codex says that it needs an account and has none. */
  async isSignedIn(): Promise<boolean> {
    const { data } = AccountSchema.safeParse(await this.request('account/read', {}).catch(ignore));
    return !data?.requiresOpenaiAuth || Boolean(data.account);
  }

  listen(threadId: string, listener: IThreadListener): void {
    this.#listeners.set(threadId, listener);
  }

  forget(threadId: string): void {
    this.#listeners.delete(threadId);
    for (const [child, owner] of this.#owners) if (owner === threadId) this.#owners.delete(child);
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  #receive(value: unknown): void {
    const message = MessageSchema.parse(value);
    const { id, method, params } = message;
    if (method === undefined) {
      this.#calls.take(String(id))?.resolve(message);
      return;
    }
    const { threadId = '' } = AddressSchema.parse(params);
    const listener = this.#listeners.get(this.#owners.get(threadId) ?? threadId);
    if (listener) listener.receive({ id, method, params });
    else if (id !== undefined) void this.#routeToOwner(threadId, { id, method, params }, id);
  }

  /** A subagent asks under its own thread ID, and would wait for ever unless its request reaches the thread that spawned it. */
  async #routeToOwner(threadId: string, message: IServerMessage, id: IRequestId): Promise<void> {
    const seen = new Set<string>();
    let ancestor: string | undefined = threadId;
    while (ancestor && !this.#listeners.has(ancestor) && !seen.has(ancestor)) {
      seen.add(ancestor);
      const reply: unknown = await this.request('thread/read', { threadId: ancestor }).catch(ignore);
      ancestor = ThreadReadSchema.safeParse(reply).data?.thread.parentThreadId;
    }
    const listener = this.#listeners.get(ancestor ?? '');
    if (ancestor && listener) {
      this.#owners.set(threadId, ancestor);
      listener.receive(message);
    } else if (!this.isShared) {
      this.refuse(id);
    }
  }
}
