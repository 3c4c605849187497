import { ignore } from '../../../shared/base/async.ts';
import { notSent } from '../cli-errors.ts';
import type { IAgentProviderEvents, IProviderContext } from '../port-context.ts';
import { apiKeyFailure } from './api-key.ts';
import { CodexConnection } from './connection.ts';
import type { ITransportOpener } from './transport.ts';

/** How long an unused connection is kept, so that one-off runs in a row need not each start a server. */
const LINGER_MS = 60_000;

export interface ILinkOptions {
  transport(): ITransportOpener;
  status?: IAgentProviderEvents['status'];
  onOpen?(connection: CodexConnection): void;
}

/** A connection to one server, which is opened on demand and closed when nothing needs it. */
export class CodexLink {
  /** The connection, while it is open. */
  current: CodexConnection | undefined;
  readonly #context: IProviderContext;
  readonly #options: ILinkOptions;
  #connection: Promise<CodexConnection> | undefined;
  #disconnecting: Promise<void> = Promise.resolve();
  #users = 0;
  #linger: ReturnType<typeof setTimeout> | undefined;

  constructor(context: IProviderContext, options: ILinkOptions) {
    this.#context = context;
    this.#options = options;
  }

  get isInUse(): boolean {
    return this.#users > 0;
  }

  /**
   * Opens the connection if necessary, and calls `use`. The connection then stays open until the promise that `until`
   * returns has settled.
   */
  async use<Value>(
    signal: AbortSignal,
    use: (connection: CodexConnection) => Promise<Value>,
    until?: (value: Value) => Promise<unknown>,
  ): Promise<Value> {
    this.#users++;
    clearTimeout(this.#linger);
    try {
      const connection = await this.#connect(signal).catch((error: unknown) => Promise.reject(notSent(error)));
      // A sign-in makes Codex fail the reads of its configuration that are under way, so nothing is asked until then.
      await apiKeyFailure(connection);
      const value = await use(connection);
      void Promise.resolve(until?.(value))
        .catch(ignore)
        .then(() => this.#leave(LINGER_MS));
      return value;
    } catch (error) {
      // After a failure, an unused server is closed at once. A new one reads the sign-in and the settings afresh, so a
      // retry sees what the user has fixed.
      this.#leave(0);
      throw error;
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.#linger);
    this.#disconnect();
    await this.#disconnecting;
  }

  async #connect(signal: AbortSignal): Promise<CodexConnection> {
    if (this.#connection) return this.#connection;
    const { status, onOpen } = this.#options;
    this.#context.signal.throwIfAborted();
    const transport = this.#options.transport();
    // Wait for the previous server to exit, since it holds its threads' write locks until then.
    const opening = this.#disconnecting
      .catch(ignore)
      .then(() => CodexConnection.open(transport, signal, this.#context.timeoutMs));
    this.#connection = opening;
    const forget = (): void => {
      if (this.#connection !== opening) return;
      this.#connection = undefined;
      this.current = undefined;
      status?.({ state: 'unavailable' });
    };
    opening.then((connection: CodexConnection): void => {
      if (this.#connection === opening) this.current = connection;
      status?.({ state: 'ready', version: connection.version });
      onOpen?.(connection);
      void connection.ended.then(forget);
    }, forget);
    return opening;
  }

  #leave(lingerMs: number): void {
    if (--this.#users > 0 || this.#context.signal.aborted) return;
    if (lingerMs === 0) this.#disconnect();
    else this.#linger = setTimeout(() => this.#disconnect(), lingerMs);
  }

  #disconnect(): void {
    const connection = this.#connection;
    if (!connection) return;
    this.#connection = undefined;
    this.current = undefined;
    this.#options.status?.({ state: 'idle' });
    this.#disconnecting = connection.then((open: CodexConnection) => open.close(), ignore);
    this.#disconnecting.catch((error: unknown) => this.#context.log('The Codex server did not stop', error));
  }
}
