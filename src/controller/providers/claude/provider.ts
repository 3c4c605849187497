import { Lanes } from '../../../shared/base/async.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IModel } from '../../contracts/catalog/catalog.ts';
import { projectDirectoryOf } from '../../system/project-directory.ts';
import { runCli } from '../cli-command.ts';
import { hiddenPaths, historyIn } from '../hidden-paths.ts';
import { agentToolsSupport, locateCli } from '../native-cli.ts';
import type {
  IAgentProvider,
  IAgentProviderFactory,
  IProviderCall,
  IProviderDescription,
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
import { ALLOW_AGENT_TOOLS } from './agent-tools.ts';
import { accountOf, type IHandshake, modelsOf, readConfiguration, skillsOf } from './catalog.ts';
import { CLAUDE, claudeAccountVariables, claudeDirectory, USER_SETTINGS_ONLY } from './cli.ts';
import { ClaudeConnection, type IClaudeLaunch } from './connection.ts';
import { CLAUDE_DESCRIPTION, validateClaudeInput, validateClaudeSettings } from './description.ts';
import { ClaudeHistory } from './history.ts';
import { ClaudeObserver } from './observer.ts';
import { OwnProcesses } from './own-processes.ts';
import { ClaudeProcess } from './process.ts';
import { type IRead, readInOwnProcess } from './reader.ts';
import { ClaudeSession } from './session.ts';
import { SpareSession } from './spare.ts';
import { hasReplySince } from './transcripts/tail.ts';
import { readUsage } from './usage.ts';

const PARK_AFTER_MS = 3_600_000;
const READ_PROCESSES = 4;
/** The share of the deadline for opening a session that its own MCP servers may take. */
const SERVER_START_SHARE = 0.8;
/** Turns the CLI's own worktrees off. It would make one in the person's checkout, outside the thread's diffs. */
const NO_WORKTREES = '--disallowedTools=EnterWorktree,Agent(isolation:worktree)';

export interface IClaudeOptions {
  /** The `claude` executable. Unless set, it is looked up on PATH. */
  claudePath?: string | undefined;
  /** Directories whose skills every Claude thread gets. The agent may also read and write in them. */
  claudeAdditionalDirectories?: readonly string[] | undefined;
  /** How long a Claude thread may be idle before it gives up its process. An hour unless set. */
  claudeParkAfterMs?: number | undefined;
}

/** Runs one `claude` process for each thread in use, and a short-lived one for each read that has no thread. */
class ClaudeProvider implements IAgentProvider {
  readonly usageReuseMs: number = 60_000;
  readonly validateInput: IAgentProvider['validateInput'] = validateClaudeInput;
  readonly validateSettings: IAgentProvider['validateSettings'] = validateClaudeSettings;
  readonly validateRules: IAgentProvider['validateRules'] = validateToolRules;
  readonly history: ClaudeHistory;
  readonly #context: IProviderContext;
  readonly #ownProcesses: OwnProcesses;
  readonly #options: IClaudeOptions;
  readonly #connections = new Set<ClaudeConnection>();
  readonly #readers = new Lanes();
  #readCount = 0;
  #spare: SpareSession | undefined;

  constructor(context: IProviderContext, options: IClaudeOptions, ownProcesses: OwnProcesses) {
    locateCli(CLAUDE, options.claudePath, context.env);
    this.history = new ClaudeHistory(context);
    this.#ownProcesses = ownProcesses;
    this.#context = context;
    this.#options = options;
  }

  async capabilities(): Promise<IProviderDescription> {
    const operations = { ...CLAUDE_DESCRIPTION.operations, agentTools: agentToolsSupport(this.#context) };
    return { ...CLAUDE_DESCRIPTION, operations };
  }

  keepSpare(workspaceRoot: string): void {
    this.#spare ??= new SpareSession(this.#context, (...args) => this.#open(...args), workspaceRoot);
  }

  async openSession(
    request: ISessionRequest,
    events: IProviderSessionEvents,
    { signal }: IProviderCall,
  ): Promise<IProviderSession> {
    return (await this.#spare?.take(request, events, signal)) ?? this.#open(request, events, signal);
  }

  readModels(signal: AbortSignal): Promise<IModel[]> {
    return this.#read(null, signal, modelsOf);
  }

  readAccount(signal: AbortSignal): Promise<IProviderAccount> {
    return this.#read(null, signal, accountOf);
  }

  readUsage(signal: AbortSignal): Promise<IProviderUsage> {
    return this.#read(null, signal, async (_handshake, connection) =>
      readUsage(await connection.control('get_usage', { skip_behaviors: true })),
    );
  }

  readSkills(workspaceRoot: string, signal: AbortSignal): Promise<IInventory<IProviderSkill>> {
    return this.#read(workspaceRoot, signal, skillsOf);
  }

  readConfiguration(workspaceRoot: string, signal: AbortSignal): Promise<IProviderConfiguration> {
    return this.#read(workspaceRoot, signal, (_handshake, connection) => readConfiguration(connection));
  }

  async logout(): Promise<void> {
    const { env, events } = this.#context;
    const path = locateCli(CLAUDE, this.#options.claudePath, env);
    const { isSuccess, toError } = await runCli(CLAUDE, path, [USER_SETTINGS_ONLY, 'auth', 'logout'], env);
    events.usageChanged({ isNewAccount: true });
    this.#spare?.renew();
    if (!isSuccess) throw toError();
  }

  async close(): Promise<void> {
    this.#spare?.close();
    await Promise.all([this.history, ...this.#connections].map((each) => each.close()));
  }

  async #open(request: ISessionRequest, events: IProviderSessionEvents, signal: AbortSignal): Promise<ClaudeSession> {
    const { agentTools, timeoutMs } = this.#context;
    const session: ClaudeSession = new ClaudeSession(request, events, {
      agentTools,
      serverStartMs: timeoutMs * SERVER_START_SHARE,
      hiddenPaths: hiddenPaths(this.#context.stateRoot, request),
      parkAfterMs: this.#options.claudeParkAfterMs ?? PARK_AFTER_MS,
      onReady: (handshake: IHandshake): void => this.#ready(handshake),
      hasReplySince: (nativeId: string, time: number): boolean =>
        hasReplySince(claudeDirectory(request.env, 'projects'), request.workspaceRoot, nativeId, time),
      spawn: (args: string[], processEvents: IProviderSessionEvents): ClaudeProcess => {
        const launch = this.#launch(request.workspaceRoot, request.env, args);
        if (request.mustStayInWorkspace) launch.args.push(NO_WORKTREES);
        if (request.tools.length > 0) launch.args.push(ALLOW_AGENT_TOOLS);
        const process = new ClaudeProcess(launch, processEvents);
        this.#own(process.connection);
        return process;
      },
    });
    await session.open(request, signal);
    return session;
  }

  #launch(cwd: string, env: IEnvironment, args: string[]): IClaudeLaunch {
    const context = this.#context;
    const { claudePath, claudeAdditionalDirectories = [] } = this.#options;
    context.signal.throwIfAborted();
    const directories = claudeAdditionalDirectories.map((directory) => `--add-dir=${directory}`);
    return {
      context,
      ownProcesses: this.#ownProcesses,
      path: locateCli(CLAUDE, claudePath, env),
      cwd,
      env,
      args: [...args, ...directories],
    };
  }

  #own(connection: ClaudeConnection): void {
    this.#connections.add(connection);
    void connection.ended.then(({ isStopped }): void => {
      if (isStopped) this.#connections.delete(connection);
      if (this.#connections.size === 0) this.#context.events.status({ state: 'idle' });
    });
  }

  #ready({ claude_code_version: version }: IHandshake): void {
    this.#context.events.status({ state: 'ready', version });
  }

  #read<Value>(workspaceRoot: string | null, signal: AbortSignal, read: IRead<Value>): Promise<Value> {
    const connect = (args: string[]): ClaudeConnection => {
      const { env } = this.#context;
      const launch = workspaceRoot
        ? this.#launch(workspaceRoot, env, args)
        : this.#launch(projectDirectoryOf(env), env, [USER_SETTINGS_ONLY, ...args]);
      const connection = new ClaudeConnection(launch);
      this.#own(connection);
      return connection;
    };
    return this.#readers.run(String(this.#readCount++ % READ_PROCESSES), () =>
      readInOwnProcess(connect, signal, (handshake, connection) => {
        this.#ready(handshake);
        return read(handshake, connection);
      }),
    );
  }
}

export function claudeFactory(options: IClaudeOptions): IAgentProviderFactory {
  const ownProcesses = new OwnProcesses();
  return {
    id: CLAUDE.name,
    accountVariables: claudeAccountVariables,
    instructionFiles: ['CLAUDE.md', 'CLAUDE.local.md'],
    homeVariable: 'CLAUDE_CONFIG_DIR',
    homeOf: (env: IEnvironment): string => claudeDirectory(env, '.'),
    historyPaths: (env: IEnvironment): string[] =>
      historyIn(claudeDirectory(env, '.'), 'projects', /^(history\.jsonl|file-history|plans|debug)$/),
    create: async (context: IProviderContext) => new ClaudeProvider(context, options, ownProcesses),
    observe: (context: IObserverContext) => new ClaudeObserver(context, options.claudePath, ownProcesses),
  };
}
