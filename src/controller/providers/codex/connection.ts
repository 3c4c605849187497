import { z } from 'zod';
import { deferred, ignore, onAbort, settlesWithin } from '../../../shared/base/async.ts';
import { HqError, type IErrorCode } from '../../../shared/base/errors.ts';
import { VERSION } from '../../../shared/node/build.ts';
import { refused, turnOver } from '../cli-errors.ts';
import { PendingCalls } from '../pending-calls.ts';
import { optional, optionalNumber, optionalText } from '../wire.ts';
import { CODEX } from './cli.ts';
import { retryWhileOverloaded } from './overload.ts';
import { ThreadRouter } from './router.ts';
import type { IRequestId, IServerMessage, IThreadListener } from './rpc.ts';
import type { ITransport, ITransportOpener } from './transport.ts';

const MessageSchema = z.object({
  id: optional(z.union([z.string(), z.number()])),
  method: optionalText,
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: optional(z.object({ code: optionalNumber, message: optionalText })),
});
const AddressSchema = z.object({ threadId: optionalText }).catch({ threadId: undefined });
const NOTIFICATION_MS = 2000;
const PROBE_METHOD = 'thread/loaded/list';
const ConfigWarningSchema = z.object({ summary: z.string().regex(/^Invalid configuration/i) });

/** The refusals that we recognize. Nearly every error has the same code, so only the text tells them apart. */
const KNOWN_REFUSALS: readonly [pattern: RegExp, code: IErrorCode, message: string, reason?: string][] = [
  [
    /already has an active writer/,
    'JG_AGENT_HQ_ACTION_CONFLICT',
    'Another Codex process has this session open. Close it there, then try again.',
  ],
  [
    /no rollout found/,
    'JG_AGENT_HQ_PROVIDER_FAILED',
    'codex has no saved history of this session: it has had no turn, or was deleted. Start a new thread.',
    'no-history',
  ],
  [/no active turn to steer|expected active turn/, 'JG_AGENT_HQ_ACTION_CONFLICT', turnOver().message],
  [/is archived/, 'JG_AGENT_HQ_ACTION_CONFLICT', 'Codex has this session archived. Send thread-unarchive first.'],
  [/^turn not found/, 'JG_AGENT_HQ_NOT_FOUND', 'The conversation has no such turn that codex can go back to.'],
  [/^No MCP server named/, 'JG_AGENT_HQ_NOT_FOUND', 'This thread has no MCP server of that name. See mcp-servers.'],
];

function refusal(method: string, reason: string = ''): HqError {
  const known = KNOWN_REFUSALS.find(([pattern]) => pattern.test(reason));
  return known
    ? new HqError(known[1], known[2], { cause: reason, reason: known[3], nativeRejection: true })
    : refused(CODEX, method, reason);
}

/** One JSON-RPC connection to an app-server, which carries any number of threads. */
export class CodexConnection {
  version: string | null = null;
  readonly #calls = new PendingCalls();
  readonly #router = new ThreadRouter(this);
  readonly #observers = new Set<IThreadListener>();
  #transport!: ITransport;
  #lastId = 0;
  #patienceMs = 0;
  /** Set when Codex's settings do not parse. It starts all the same, and uses its defaults. */
  brokenConfig: HqError | undefined;

  static async open(openTransport: ITransportOpener, signal: AbortSignal, timeoutMs: number): Promise<CodexConnection> {
    const connection = new CodexConnection();
    // A call counts as slow after this long. That leaves time to probe the server and end it within the controller's
    // deadline for one call.
    connection.#patienceMs = timeoutMs * 0.4;
    connection.#transport = await openTransport((message: unknown): void => connection.#receive(message));
    void connection.#transport.dying.then((): void => {
      for (const listener of connection.#router.listeners.values()) listener.dying?.();
    });
    void connection.ended.then((loss): void => {
      for (const listener of [...connection.#router.listeners.values(), ...connection.#observers]) listener.lost(loss);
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

  async request(method: string, params?: object): Promise<unknown> {
    const { result, error } = await retryWhileOverloaded(method, () => {
      const id = ++this.#lastId;
      const answer = this.#calls.expect(String(id));
      this.#transport.send({ id, method, params });
      void this.#watchFor(answer, method);
      return answer as Promise<z.infer<typeof MessageSchema>>;
    });
    if (error) throw refusal(method, error.message);
    return result;
  }

  respond(id: IRequestId, result: object): void {
    this.#transport.send({ id, result });
  }

  /**
   * Answers a server's request with an error. On a shared server the first reply wins, so never refuse what may be
   * another client's.
   */
  refuse(id: IRequestId): void {
    this.#transport.send({ id, error: { code: -32601, message: 'jg-agent-hq does not support this request.' } });
  }

  /** Subscribes to every notification, whatever its thread, until the returned function is called. */
  onNotification(listener: IThreadListener): () => void {
    this.#observers.add(listener);
    return (): void => void this.#observers.delete(listener);
  }

  /**
   * Resolves with the parameters of the thread's next notification of this method, or with undefined if none comes
   * within a short time.
   */
  async nextNotification(method: string, threadId: string): Promise<unknown> {
    const arrival = deferred<unknown>();
    const receive = (message: IServerMessage): void => {
      if (message.method === method && AddressSchema.parse(message.params).threadId === threadId)
        arrival.resolve(message.params);
    };
    const stopListening = this.onNotification({ receive, lost: () => arrival.resolve(undefined) });
    const hasArrived = await settlesWithin(arrival.promise, NOTIFICATION_MS);
    stopListening();
    return hasArrived ? arrival.promise : undefined;
  }

  /** The server's PID, if we started it. */
  get pid(): number | undefined {
    return this.#transport.pid;
  }

  isListeningTo(threadId: string): boolean {
    return this.#router.listeners.has(threadId);
  }

  listen(threadId: string, listener: IThreadListener): void {
    this.#router.listeners.set(threadId, listener);
  }

  /** Sends a subagent's messages to the listener of the thread that it works for. */
  routeTo(threadId: string, subagentId: string): void {
    this.#router.owners.set(subagentId, threadId);
  }

  forget(threadId: string): void {
    this.#router.forget(threadId);
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  /**
   * Probes the server while a call is slow, and ends it if it cannot answer a trivial request either. A hung server
   * would block every thread for ever.
   */
  async #watchFor(answer: Promise<unknown>, method: string): Promise<void> {
    if (method === 'initialize') return;
    if (method === PROBE_METHOD) {
      if (!(await settlesWithin(answer, this.#patienceMs))) this.#transport.giveUp();
      return;
    }
    while (!(await settlesWithin(answer, this.#patienceMs)))
      await this.request(PROBE_METHOD, { limit: 1 }).catch(ignore);
  }

  #receive(value: unknown): void {
    const message = MessageSchema.parse(value);
    const { id, method, params } = message;
    if (method === undefined) {
      this.#calls.take(String(id))?.resolve(message);
      return;
    }
    if (method === 'configWarning' && ConfigWarningSchema.safeParse(params).success) {
      const message = 'codex cannot read its config.toml. Run "codex login status" to see the error, and correct it.';
      this.brokenConfig = new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { cause: params, nativeRejection: true });
    }
    if (id === undefined) for (const observer of this.#observers) observer.receive({ id, method, params });
    this.#router.route(AddressSchema.parse(params).threadId ?? '', { id, method, params });
  }
}
