import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ignore, Lanes, onAbort, settlesWithin } from '../../../shared/base/async.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { ensurePrivateDirectory } from '../../../shared/node/files.ts';
import type { IModel } from '../../contracts/catalog/catalog.ts';
import { agentToolsSupport } from '../native-cli.ts';
import type {
  IAgentProvider,
  IProviderCall,
  IProviderDescription,
  IProviderSession,
  IProviderSessionEvents,
  ISessionRequest,
} from '../port.ts';
import type { IProviderContext } from '../port-context.ts';
import type { IProviderConfiguration } from '../port-reads.ts';
import type { INamedAgent } from './agents.ts';
import { AcpConnection } from './connection.ts';
import { describeAgent } from './description.ts';
import type { IHandshake } from './frames.ts';
import { HandshakeCache } from './handshake-cache.ts';
import { AcpHistory } from './history.ts';
import { toMcpServer, toolsToOffer } from './mcp-servers.ts';
import { type IOpening, newSession, openSession } from './opening.ts';
import { SavedNotices } from './saved-notices.ts';
import { Selectors } from './selectors.ts';
import { AcpSession } from './session.ts';

/** How many processes may read history at once. An agent can take half a gigabyte. */
const READ_PROCESSES = 2;

/** Runs one process for each open thread, since some agents share MCP servers between the sessions of one. */
export class AcpProvider implements IAgentProvider {
  readonly history: AcpHistory;
  readonly #agent: INamedAgent;
  readonly #context: IProviderContext;
  readonly #cache: HandshakeCache;
  readonly #connections = new Set<AcpConnection>();
  readonly #starts = new Set<Promise<unknown>>();
  readonly #readers = new Lanes();
  #asking: Promise<IHandshake> | undefined;
  #readCount = 0;

  constructor(agent: INamedAgent, context: IProviderContext) {
    this.#agent = agent;
    this.#context = context;
    this.#cache = new HandshakeCache(agent, context);
    this.history = new AcpHistory({
      name: agent.name,
      handshake: (signal) => this.#handshake(signal),
      withReader: (cwd, signal, read) => this.#withReader(cwd, signal, read),
    });
  }

  async capabilities({ signal }: IProviderCall): Promise<IProviderDescription> {
    return describeAgent(await this.#handshake(signal), agentToolsSupport(this.#context));
  }

  openSession(
    request: ISessionRequest,
    events: IProviderSessionEvents,
    { signal }: IProviderCall,
  ): Promise<IProviderSession> {
    const { agentTools } = this.#context;
    const { history } = this;
    const turnCompleted: typeof events.turnCompleted = (outcome): void => {
      history.forget();
      events.turnCompleted(outcome);
    };
    return this.#start(
      { cwd: request.workspaceRoot, env: request.env },
      signal,
      async (bare): Promise<IProviderSession> => {
        let session: AcpSession | undefined;
        const tools = toolsToOffer(bare.handshake, request.tools, agentTools);
        const lease = tools.length > 0 ? agentTools.lease(() => session?.nativeId ?? '', tools) : undefined;
        const servers = { ...request.mcpServers, ...(lease && { [lease.server.name]: lease.server }) };
        const opening = {
          ...bare,
          mcpServers: Object.entries(servers).map(([name, server]) => toMcpServer(name, server)),
        };
        const { dying, ended } = opening.connection.process;
        void ended.then(lease?.revoke);
        session = new AcpSession(opening, await openSession(opening, request), request, {
          events: { ...events, turnCompleted },
          ownTools: tools,
          toolsToOffer: (usable) => toolsToOffer(bare.handshake, usable, agentTools),
          startsEnded: () => settlesWithin(Promise.allSettled(this.#starts), this.#context.timeoutMs / 3),
        });
        await session.selectors.apply(request.settings);
        history.forget();
        history.open.add(session);
        void dying.then(() => history.open.delete(session));
        return session;
      },
    );
  }

  async readModels(signal: AbortSignal): Promise<IModel[]> {
    return (await this.#readSelectors(this.#emptyDirectory(), signal)).models();
  }

  async readConfiguration(workspaceRoot: string, signal: AbortSignal): Promise<IProviderConfiguration> {
    return (await this.#readSelectors(workspaceRoot, signal)).configuration();
  }

  async close(): Promise<void> {
    await Promise.all([...this.#connections].map((connection) => connection.close()));
  }

  /** An empty folder in which to start an agent for a read, since an agent scans the folder that it starts in. */
  #emptyDirectory(): string {
    const directory = join(this.#context.cacheDirectory, 'empty');
    ensurePrivateDirectory(directory);
    return directory;
  }

  async #handshake(signal: AbortSignal): Promise<IHandshake> {
    if (this.#cache.latest) return this.#cache.latest;
    this.#asking ??= this.#withReader(this.#emptyDirectory(), signal, async ({ handshake }) => handshake).finally(
      () => {
        this.#asking = undefined;
      },
    );
    return this.#asking;
  }

  #readSelectors(cwd: string, signal: AbortSignal): Promise<Selectors> {
    return this.#withReader(cwd, signal, async (opening): Promise<Selectors> => {
      const { sessionId, state } = await newSession(opening);
      return new Selectors(opening.connection, sessionId, state);
    });
  }

  #withReader<Value>(cwd: string, signal: AbortSignal, read: (opening: IOpening) => Promise<Value>): Promise<Value> {
    return this.#readers.run(String(this.#readCount++ % READ_PROCESSES), () =>
      this.#start({ cwd, env: this.#context.env }, signal, (opening) =>
        read(opening).finally(() => opening.connection.close()),
      ),
    );
  }

  /**
   * Starts an agent process, completes the handshake and calls `use`. The process is ended if any of that fails, or if
   * the signal aborts before it is over.
   */
  async #start<Value>(
    { cwd, env }: { cwd: string; env: IEnvironment },
    signal: AbortSignal,
    use: (opening: IOpening) => Promise<Value>,
  ): Promise<Value> {
    const { events, signal: closing } = this.#context;
    for (const each of [signal, closing]) each.throwIfAborted();
    // A session's folder may be gone, as a removed worktree is. The process then starts in an empty folder, and the
    // session is still read under the old path.
    const connection = new AcpConnection(
      this.#agent,
      { ...this.#context, env },
      existsSync(cwd) ? cwd : this.#emptyDirectory(),
    );
    this.#connections.add(connection);
    void connection.process.ended.then(({ isStopped }): void => {
      if (isStopped) this.#connections.delete(connection);
      if (this.#connections.size === 0) events.status({ state: 'idle' });
    });
    const stopWatching = onAbort(signal, () => void connection.close().catch(ignore));
    try {
      const starting = connection.shakeHands().finally(() => this.#starts.delete(starting));
      this.#starts.add(starting);
      const handshake = await starting;
      this.#cache.keep(handshake);
      events.status({ state: 'ready', version: handshake.agentInfo?.version ?? null });
      return await use({ connection, handshake, cwd, mcpServers: [], savedNotices: new SavedNotices(this.#context) });
    } catch (error) {
      await connection.close();
      throw error;
    } finally {
      stopWatching();
    }
  }
}
