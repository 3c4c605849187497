import { z } from 'zod';
import { ignore } from '../../platform/async.ts';
import { locateCli, signedOut } from '../native-cli.ts';
import type {
  IAgentProvider,
  IAgentProviderFactory,
  IProviderCall,
  IProviderContext,
  IProviderSession,
  IProviderSessionEvents,
  ISessionRequest,
} from '../port.ts';
import { CODEX } from './cli.ts';
import { CodexConnection } from './connection.ts';
import { CodexSession } from './session.ts';
import { daemonTransport, stdioTransport } from './transport.ts';

export type ICodexTransport = 'stdio' | 'daemon';

/** How long an unused connection is kept, so that one-off runs in a row need not each start a server. */
const LINGER_MS = 60_000;
const DIAGNOSIS_MS = 20_000;

const ThreadReplySchema = z.object({ thread: z.object({ id: z.string() }) });

/** Runs all its threads over one connection, which it opens on demand and closes when none needs it. */
class CodexProvider implements IAgentProvider {
  readonly #context: IProviderContext;
  readonly #path: string | undefined;
  readonly #transport: ICodexTransport;
  #connection: Promise<CodexConnection> | undefined;
  #disconnecting: Promise<void> = Promise.resolve();
  #users = 0;
  #linger: ReturnType<typeof setTimeout> | undefined;

  constructor(context: IProviderContext, path: string | undefined, transport: ICodexTransport) {
    locateCli(CODEX, path, context.env);
    this.#context = context;
    this.#path = path;
    this.#transport = transport;
  }

  async openSession(
    request: ISessionRequest,
    events: IProviderSessionEvents,
    call: IProviderCall,
  ): Promise<IProviderSession> {
    const { nativeId, workspaceRoot: cwd } = request;
    this.#users++;
    clearTimeout(this.#linger);
    let session: CodexSession | undefined;
    try {
      const connection = await this.#connect(call.signal);
      // Signed out, a turn would only fail after minutes of retries.
      if (!(await connection.isSignedIn())) throw signedOut(CODEX);
      const id = nativeId ?? ThreadReplySchema.parse(await connection.request('thread/start', { cwd })).thread.id;
      session = new CodexSession(connection, id, events);
      if (nativeId) await session.resume(cwd);
      // Codex does not save a thread with no turn, unless it has a name.
      await session.rename(request.name);
      void session.released.promise.then(() => this.#leave(LINGER_MS));
      return session;
    } catch (error) {
      session?.release();
      // A new server reads the sign-in and the settings afresh, so a retry sees what the user has fixed.
      this.#leave(0);
      throw error;
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.#linger);
    this.#disconnect();
    await this.#disconnecting;
  }

  #connect(signal: AbortSignal): Promise<CodexConnection> {
    if (this.#connection) return this.#connection;
    const context = this.#context;
    const path = locateCli(CODEX, this.#path, context.env);
    const transport = this.#transport === 'daemon' ? daemonTransport(path, context.env) : stdioTransport(path, context);
    // The server before this one holds its threads' write locks until it is gone.
    const opening = this.#disconnecting.catch(ignore).then(() => CodexConnection.open(transport, signal));
    this.#connection = opening;
    const forget = (): void => {
      if (this.#connection !== opening) return;
      this.#connection = undefined;
      context.events.status({ state: 'unavailable' });
    };
    opening.then((connection: CodexConnection): void => {
      context.events.status({ state: 'ready', version: connection.version });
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
    this.#context.events.status({ state: 'idle' });
    this.#disconnecting = connection.then((open: CodexConnection) => open.close(), ignore);
    this.#disconnecting.catch((error: unknown) => this.#context.log('The Codex server did not stop', error));
  }
}

export function codexFactory(path: string | undefined, transport: ICodexTransport): IAgentProviderFactory {
  return { id: CODEX.name, create: async (context: IProviderContext) => new CodexProvider(context, path, transport) };
}

/** `codex login status` is no help here: it says no for a model provider that needs no account. */
export async function isCodexSignedIn(
  path: string,
  context: Pick<IProviderContext, 'env' | 'spawn'>,
): Promise<boolean> {
  const connection = await CodexConnection.open(stdioTransport(path, context), AbortSignal.timeout(DIAGNOSIS_MS));
  try {
    return await connection.isSignedIn();
  } finally {
    await connection.close();
  }
}
