import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { AwakeTimer, ignore } from '../../../shared/base/async.ts';
import type { HqError } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IModel } from '../../contracts/catalog/catalog.ts';
import { signedOut } from '../cli-errors.ts';
import { historyIn } from '../hidden-paths.ts';
import { agentToolsSupport, locateCli } from '../native-cli.ts';
import type {
  IAgentProvider,
  IAgentProviderFactory,
  IProviderCall,
  IProviderDescription,
  IProviderLogin,
  IProviderSession,
  IProviderSessionEvents,
  ISessionRequest,
} from '../port.ts';
import type { IProviderContext } from '../port-context.ts';
import type { IObserverContext } from '../port-history.ts';
import type {
  IInventory,
  IProviderAccount,
  IProviderConfiguration,
  IProviderSkill,
  IProviderUsage,
} from '../port-reads.ts';
import { validateToolRules } from '../tool-names.ts';
import { isSignedIn, readAccount, readUsage, signOut, startLogin } from './account.ts';
import { useApiKey } from './api-key.ts';
import { Backfill } from './backfill.ts';
import { readModels, readWorkspaceConfiguration } from './catalog.ts';
import { CODEX, codexHome } from './cli.ts';
import { readConfigurationReplies } from './configuration.ts';
import type { CodexConnection } from './connection.ts';
import { describeCodex } from './description.ts';
import { CodexHistory } from './history.ts';
import { CodexLink } from './link.ts';
import { requireProviderKey } from './model-provider.ts';
import { CodexObserver } from './observer.ts';
import { OwnHooks } from './own-hooks.ts';
import type { IServerMessage } from './rpc.ts';
import { CodexServers } from './servers.ts';
import { CodexSession } from './session.ts';
import { ExtraSkillRoots, readSkills } from './skills.ts';
import { readThread } from './threads.ts';
import { ToolEndpoint, withoutLoopbackProxy } from './tool-endpoint.ts';
import { whyToolsAreForbidden } from './tool-policy.ts';
import {
  daemonSocketPath,
  daemonTransport,
  type ITransportOpener,
  runningDaemonTransport,
  stdioTransport,
} from './transport.ts';
import { serverEnvironment } from './worktree-environment.ts';

export interface ICodexOptions {
  /** The `codex` executable. Unless set, it is looked up on PATH. */
  codexPath?: string | undefined;
  /** `stdio`, the default, runs Codex threads in a private child. `daemon` runs them in the shared daemon. */
  codexTransport?: 'stdio' | 'daemon' | undefined;
  /** Directories of skills that each new Codex thread gets, and no other client sees. */
  codexExtraSkillRoots?: readonly string[] | undefined;
}

const ACCOUNT_VARIABLES = ['CODEX_HOME', 'CODEX_API_KEY', 'CODEX_ACCESS_TOKEN', 'OPENAI_API_KEY', 'OPENAI_BASE_URL'];

const ThreadPathSchema = z.object({ thread: z.object({ path: z.string() }) });

/** Runs its threads in one server for each environment. A connection to a daemon that is running anyway reaches the threads there. */
class CodexProvider implements IAgentProvider {
  readonly validateRules: IAgentProvider['validateRules'] = validateToolRules;
  readonly history: CodexHistory;
  readonly #context: IProviderContext;
  readonly #locate: (env: IEnvironment) => string;
  readonly #isOnDaemon: boolean;
  readonly #extraRoots: ExtraSkillRoots;
  readonly #backfill: Backfill;
  readonly #ownHooks: OwnHooks;
  readonly #toolEndpoint = new ToolEndpoint();
  readonly #servers: CodexServers;
  readonly #daemon: CodexLink;
  /**
   * The connections for reading history. They carry no thread, and a read must not start a daemon, even where our
   * threads would.
   */
  readonly #private: CodexLink;
  readonly #daemonReader: CodexLink;

  constructor(context: IProviderContext, { codexPath, codexTransport, codexExtraSkillRoots = [] }: ICodexOptions) {
    const locate = (env: IEnvironment = context.env): string => locateCli(CODEX, codexPath, env);
    locate();
    this.#context = context;
    this.#locate = locate;
    this.#ownHooks = new OwnHooks(context);
    this.#isOnDaemon = codexTransport === 'daemon';
    this.#extraRoots = new ExtraSkillRoots(codexExtraSkillRoots);
    const backfill = new Backfill(locate, context.env, context.signal);
    this.#backfill = backfill;
    const indexed = (open: ITransportOpener): ITransportOpener => backfill.before(open, context.timeoutMs);
    this.history = new CodexHistory(context, backfill, (threadId, use) => this.#reach(threadId, use));
    this.#servers = new CodexServers((env: IEnvironment): CodexLink => {
      const open = (): ITransportOpener =>
        this.#isOnDaemon
          ? daemonTransport(locate(env), env)
          : stdioTransport(
              locate(env),
              { spawn: context.spawn, env: withoutLoopbackProxy(env) },
              this.#ownHooks.serverArguments,
            );
      return new CodexLink(context, {
        transport: () => indexed(open()),
        // The end of one server does not change the provider's status while another server is running.
        status: (change): void => {
          if (change.state === 'ready' || this.#servers.connections.length === 0) context.events.status(change);
        },
        onOpen: (connection: CodexConnection): void => {
          useApiKey(connection, env);
          this.#watchAccount(connection);
        },
      });
    });
    this.#private = new CodexLink(context, { transport: () => indexed(stdioTransport(locate(), context)) });
    this.#daemonReader = new CodexLink(context, { transport: () => runningDaemonTransport(context.env) });
    this.#daemon = new CodexLink(context, { transport: () => runningDaemonTransport(context.env) });
  }

  /**
   * The link to the Codex server for the current request's environment, which is normally its client's. Each
   * environment has a server of its own.
   */
  get #link(): CodexLink {
    return this.#servers.for(this.#context.env);
  }

  getReady(signal: AbortSignal): Promise<void> {
    return this.#backfill.wait(Number.POSITIVE_INFINITY, signal);
  }

  async capabilities(): Promise<IProviderDescription> {
    return describeCodex(this.#isOnDaemon, agentToolsSupport(this.#context));
  }

  async openSession(
    request: ISessionRequest,
    events: IProviderSessionEvents,
    { signal }: IProviderCall,
  ): Promise<IProviderSession> {
    const open = async (connection: CodexConnection): Promise<CodexSession> => {
      const reading = readConfigurationReplies(connection, request.workspaceRoot);
      reading.catch(ignore);
      // Signed out, a turn would only fail after minutes of retries.
      if (!(await isSignedIn(connection))) throw signedOut(CODEX);
      const configuration = await reading;
      const { agentTools } = this.#context;
      const { env } = request;
      const whyUnavailable = await whyToolsAreForbidden(configuration.requirements, this.#locate(env), env);
      const accountVariables = connection.isShared ? [] : requireProviderKey(configuration.workspace, env);
      this.history.saved.follow(connection);
      const session = await CodexSession.open(connection, request, events, {
        extraRoots: this.#extraRoots,
        toolOffer: { agentTools, endpoint: this.#toolEndpoint, whyUnavailable, isOnDaemon: this.#isOnDaemon },
        servers: this.#servers,
        ownHooks: this.#ownHooks,
        stateRoot: this.#context.stateRoot,
        configuration,
      });
      return Object.assign(session, { accountVariables });
    };
    // Only one process may write a thread, so one that the daemon has loaded can be resumed nowhere else.
    const link =
      request.nativeId && (await this.#isLoadedInDaemon(request.nativeId, signal))
        ? this.#daemon
        : this.#servers.for(serverEnvironment(request));
    return link.use(signal, open, (session) => session.released.promise);
  }

  async setArchived(threadId: string, isArchived: boolean, { signal }: IProviderCall): Promise<void> {
    await (this.#servers.of(threadId) ?? this.#link).use(signal, (connection) =>
      connection
        .request(isArchived ? 'thread/archive' : 'thread/unarchive', { threadId })
        .catch(async (error: unknown): Promise<void> => {
          // Codex refuses to archive or unarchive twice, and shows which state a thread is in only by the folder of its
          // file.
          const { data } = ThreadPathSchema.safeParse(
            await connection.request('thread/read', { threadId }).catch(ignore),
          );
          if (data?.thread.path.includes('/archived_sessions/') !== isArchived) throw error;
        }),
    );
  }

  login({ signal }: IProviderCall): Promise<IProviderLogin> {
    // Idle servers are closed, since they would go on with the sign-in that they read at their start.
    this.#servers.closeIdle(0);
    return this.#link.use(signal, startLogin, (login) => login.completion);
  }

  async logout({ signal }: IProviderCall): Promise<void> {
    await this.#link.use(signal, signOut);
    this.#servers.closeIdle(0);
    this.#context.events.usageChanged({ isNewAccount: true });
  }

  readModels(signal: AbortSignal): Promise<IModel[]> {
    return this.#link.use(signal, readModels);
  }

  readAccount(signal: AbortSignal): Promise<IProviderAccount> {
    return this.#link.use(signal, async (connection): Promise<IProviderAccount> => {
      // With a configuration that it cannot read, Codex says that it is signed out. This throws the real cause.
      await isSignedIn(connection);
      return readAccount(connection);
    });
  }

  readUsage(signal: AbortSignal): Promise<IProviderUsage> {
    return this.#link.use(signal, async (connection): Promise<IProviderUsage> => {
      // Only a ChatGPT account has quotas. Any other is refused, which is an answer and no failure.
      const reply = await connection.request('account/rateLimits/read', {}).catch((error: HqError): object => {
        if (!/authentication required/.test(String(error.cause))) throw error;
        return {};
      });
      return readUsage(reply);
    });
  }

  readSkills(cwd: string, signal: AbortSignal): Promise<IInventory<IProviderSkill>> {
    return this.#link.use(signal, (connection) => readSkills(connection, cwd, this.#extraRoots, true));
  }

  readConfiguration(cwd: string, signal: AbortSignal): Promise<IProviderConfiguration> {
    return this.#link.use(signal, (connection) => readWorkspaceConfiguration(connection, cwd));
  }

  async close(): Promise<void> {
    const parts = [this.#servers, this.#daemon, this.#private, this.#daemonReader, this.#toolEndpoint];
    await Promise.all(parts.map((part) => part.close()));
  }

  async #isDaemonUp(signal: AbortSignal): Promise<boolean> {
    if (!existsSync(daemonSocketPath(this.#context.env))) return false;
    return this.#daemon.use(signal, async () => true).catch(() => false);
  }

  async #isLoadedInDaemon(threadId: string, signal: AbortSignal): Promise<boolean> {
    if (this.#isOnDaemon || !(await this.#isDaemonUp(signal))) return false;
    const thread = await this.#daemon.use(signal, (connection) => readThread(connection, threadId)).catch(ignore);
    return thread ? thread.status.type !== 'notLoaded' : false;
  }

  /**
   * Lends a connection for a read, as `IReach` describes. A running daemon is preferred, which saves starting a server.
   */
  async #reach<Value>(threadId: string | null, use: (connection: CodexConnection) => Promise<Value>): Promise<Value> {
    const deadline = new AbortController();
    const timer = new AwakeTimer(this.#context.timeoutMs, () => deadline.abort());
    const { signal } = deadline;
    const own = threadId === null ? undefined : this.#servers.of(threadId);
    const link = own ?? ((await this.#isDaemonUp(signal)) ? this.#daemonReader : this.#private);
    return link.use(signal, use).finally(() => timer.clear());
  }

  #watchAccount(connection: CodexConnection): void {
    const receive = ({ method, params }: IServerMessage): void => {
      // An update with this reason only announces that the account which Codex started with is ready, so the account
      // has not changed.
      const isSameAccount = (params as { reason?: unknown } | null)?.reason === 'workspaceRoutingReady';
      if (method === 'account/updated' && !isSameAccount) this.#context.events.usageChanged({ isNewAccount: true });
    };
    connection.onNotification({ receive, lost: ignore });
  }
}

export function codexFactory(options: ICodexOptions): IAgentProviderFactory {
  return {
    id: CODEX.name,
    accountVariables: (env: IEnvironment): string[] => [...ACCOUNT_VARIABLES, ...(env.CODEX_HOME ? [] : ['HOME'])],
    homeOf: codexHome,
    homeVariable: 'CODEX_HOME',
    instructionFiles: ['AGENTS.md', 'AGENTS.override.md'],
    // Codex's databases may not exist yet, so they are given as a glob, which its sandbox expands anew for each
    // command.
    historyPaths: (env: IEnvironment): string[] => [
      ...historyIn(codexHome(env), 'sessions', /^(archived_sessions|memories|history\.jsonl|session_index\.jsonl)$/),
      join(codexHome(env), '*.sqlite*'),
    ],
    create: async (context: IProviderContext) => new CodexProvider(context, options),
    observe: (context: IObserverContext) => new CodexObserver(context),
  };
}
