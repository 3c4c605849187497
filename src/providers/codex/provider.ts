import { z } from 'zod';
import type { IModel } from '../../contracts/catalog.ts';
import type { HqError } from '../../contracts/errors.ts';
import { ignore } from '../../platform/async.ts';
import { locateCli, notSent, signedOut } from '../native-cli.ts';
import type {
  IAgentProvider,
  IAgentProviderFactory,
  IProviderCall,
  IProviderContext,
  IProviderDescription,
  IProviderLogin,
  IProviderSession,
  IProviderSessionEvents,
  ISessionRequest,
} from '../port.ts';
import type {
  IInventory,
  IProviderAccount,
  IProviderConfiguration,
  IProviderSkill,
  IProviderUsage,
} from '../port-reads.ts';
import { isSignedIn, readAccount, readUsage, startLogin } from './account.ts';
import { readModels, readWorkspaceConfiguration } from './catalog.ts';
import { CODEX } from './cli.ts';
import { CodexConnection, type IServerMessage } from './connection.ts';
import { describeCodex } from './description.ts';
import { CodexSession } from './session.ts';
import { ExtraSkillRoots, readSkills } from './skills.ts';
import { daemonTransport, stdioTransport } from './transport.ts';

export interface ICodexOptions {
  /** The `codex` executable. Unless set, it is looked up on PATH. */
  codexPath?: string | undefined;
  /** `stdio`, the default, runs Codex threads in a private child. `daemon` runs them in the shared daemon. */
  codexTransport?: 'stdio' | 'daemon' | undefined;
  /** Directories of skills that each new Codex thread gets, and no other client sees. */
  codexExtraSkillRoots?: readonly string[] | undefined;
}

/** How long an unused connection is kept, so that one-off runs in a row need not each start a server. */
const LINGER_MS = 60_000;
const DIAGNOSIS_MS = 20_000;

const ThreadPathSchema = z.object({ thread: z.object({ path: z.string() }) });

/** Runs all its threads over one connection, which it opens on demand and closes when none needs it. */
class CodexProvider implements IAgentProvider {
  readonly #context: IProviderContext;
  readonly #path: string | undefined;
  readonly #isOnDaemon: boolean;
  readonly #extraRoots: ExtraSkillRoots;
  #connection: Promise<CodexConnection> | undefined;
  #disconnecting: Promise<void> = Promise.resolve();
  #users = 0;
  #linger: ReturnType<typeof setTimeout> | undefined;

  constructor(context: IProviderContext, { codexPath, codexTransport, codexExtraSkillRoots = [] }: ICodexOptions) {
    locateCli(CODEX, codexPath, context.env);
    this.#context = context;
    this.#path = codexPath;
    this.#isOnDaemon = codexTransport === 'daemon';
    this.#extraRoots = new ExtraSkillRoots(codexExtraSkillRoots);
  }

  async capabilities(): Promise<IProviderDescription> {
    return describeCodex(this.#isOnDaemon);
  }

  openSession(
    request: ISessionRequest,
    events: IProviderSessionEvents,
    { signal }: IProviderCall,
  ): Promise<IProviderSession> {
    const open = async (connection: CodexConnection): Promise<CodexSession> => {
      // Signed out, a turn would only fail after minutes of retries.
      if (!(await isSignedIn(connection))) throw signedOut(CODEX);
      return CodexSession.open(connection, request, events, this.#extraRoots);
    };
    return this.#using(signal, open, (session) => session.released.promise);
  }

  async setArchived(threadId: string, isArchived: boolean, { signal }: IProviderCall): Promise<void> {
    await this.#using(signal, (connection) =>
      connection
        .request(isArchived ? 'thread/archive' : 'thread/unarchive', { threadId })
        .catch(async (error: unknown): Promise<void> => {
          // Codex refuses to do either twice, and shows which state a thread is in only by the folder of its file.
          const { data } = ThreadPathSchema.safeParse(
            await connection.request('thread/read', { threadId }).catch(ignore),
          );
          if (data?.thread.path.includes('/archived_sessions/') !== isArchived) throw error;
        }),
    );
  }

  login({ signal }: IProviderCall): Promise<IProviderLogin> {
    return this.#using(signal, startLogin, (login) => login.completion);
  }

  async logout({ signal }: IProviderCall): Promise<void> {
    await this.#using(signal, (connection) => connection.request('account/logout'));
    this.#context.events.usageChanged({ isNewAccount: true });
  }

  readModels(signal: AbortSignal): Promise<IModel[]> {
    return this.#using(signal, readModels);
  }

  readAccount(signal: AbortSignal): Promise<IProviderAccount> {
    return this.#using(signal, readAccount);
  }

  readUsage(signal: AbortSignal): Promise<IProviderUsage> {
    return this.#using(signal, async (connection): Promise<IProviderUsage> => {
      // Only a ChatGPT account has quotas. Any other is refused, which is an answer and no failure.
      const reply = await connection.request('account/rateLimits/read', {}).catch((error: HqError): object => {
        if (!/authentication required/.test(String(error.cause))) throw error;
        return {};
      });
      return readUsage(reply);
    });
  }

  readSkills(cwd: string, signal: AbortSignal): Promise<IInventory<IProviderSkill>> {
    return this.#using(signal, (connection) => readSkills(connection, cwd, this.#extraRoots, true));
  }

  readConfiguration(cwd: string, signal: AbortSignal): Promise<IProviderConfiguration> {
    return this.#using(signal, (connection) => readWorkspaceConfiguration(connection, cwd));
  }

  async close(): Promise<void> {
    clearTimeout(this.#linger);
    this.#disconnect();
    await this.#disconnecting;
  }

  /** Keeps the connection open for `use`, and after that for as long as `until` says. */
  async #using<Value>(
    signal: AbortSignal,
    use: (connection: CodexConnection) => Promise<Value>,
    until?: (value: Value) => Promise<unknown>,
  ): Promise<Value> {
    this.#users++;
    clearTimeout(this.#linger);
    try {
      const value = await use(await this.#connect(signal).catch((error: unknown) => Promise.reject(notSent(error))));
      void Promise.resolve(until?.(value))
        .catch(ignore)
        .then(() => this.#leave(LINGER_MS));
      return value;
    } catch (error) {
      // A new server reads the sign-in and the settings afresh, so a retry sees what the user has fixed.
      this.#leave(0);
      throw error;
    }
  }

  #watchAccount(connection: CodexConnection): void {
    const receive = ({ method, params }: IServerMessage): void => {
      // This reason only says that the account which Codex started with is ready.
      const isSameAccount = (params as { reason?: unknown } | null)?.reason === 'workspaceRoutingReady';
      if (method === 'account/updated' && !isSameAccount) this.#context.events.usageChanged({ isNewAccount: true });
    };
    connection.onNotification({ receive, lost: ignore });
  }

  async #connect(signal: AbortSignal): Promise<CodexConnection> {
    if (this.#connection) return this.#connection;
    const context = this.#context;
    const path = locateCli(CODEX, this.#path, context.env);
    const transport = this.#isOnDaemon ? daemonTransport(path, context.env) : stdioTransport(path, context);
    // The server before this one holds its threads' write locks until it is gone.
    const opening = this.#disconnecting
      .catch(ignore)
      .then(() => CodexConnection.open(transport, signal, context.timeoutMs));
    this.#connection = opening;
    const forget = (): void => {
      if (this.#connection !== opening) return;
      this.#connection = undefined;
      context.events.status({ state: 'unavailable' });
    };
    opening.then((connection: CodexConnection): void => {
      context.events.status({ state: 'ready', version: connection.version });
      this.#watchAccount(connection);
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

export function codexFactory(options: ICodexOptions): IAgentProviderFactory {
  return { id: CODEX.name, create: async (context: IProviderContext) => new CodexProvider(context, options) };
}

/** `codex login status` is no help here: it says no for a model provider that needs no account. */
export async function isCodexSignedIn(
  path: string,
  context: Pick<IProviderContext, 'env' | 'spawn'>,
): Promise<boolean> {
  const connection = await CodexConnection.open(
    stdioTransport(path, context),
    AbortSignal.timeout(DIAGNOSIS_MS),
    DIAGNOSIS_MS,
  );
  try {
    return await isSignedIn(connection);
  } finally {
    await connection.close();
  }
}
