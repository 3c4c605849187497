import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { deferred, type IDeferred, ignore } from '../../../shared/base/async.ts';
import type { HqError } from '../../../shared/base/errors.ts';
import { AGENT_TOOLS_SERVER } from '../../contracts/tasks/bridge.ts';
import type { ISessionControl } from '../../contracts/threads/actions.ts';
import type { IApprovalResponse } from '../../contracts/threads/approvals.ts';
import type { INativeLineage } from '../../contracts/threads/threads.ts';
import { unsupported } from '../capabilities.ts';
import { notSent, refused } from '../cli-errors.ts';
import type {
  IAgentProcess,
  IControlOutcome,
  IProviderCall,
  IProviderInput,
  IProviderLogin,
  IProviderSession,
  IProviderSessionEvents,
  ISessionRequest,
} from '../port.ts';
import type { IInventory, IProviderConfiguration, IProviderMcpServer, IProviderSkill } from '../port-reads.ts';
import type { IAgentToolDescriptor } from '../port-tools.ts';
import { labelTextFile, toBase64 } from '../wire.ts';
import { startLogin } from './account.ts';
import { readMcpServers, readProfiles } from './catalog.ts';
import { CODEX } from './cli.ts';
import type { IConfigurationReplies } from './configuration.ts';
import type { CodexConnection } from './connection.ts';
import { commandEnvironmentConfig } from './daemon-environment.ts';
import { answerHook, requireEnforceable } from './denials.ts';
import { McpStartup } from './mcp-startup.ts';
import { mentionBlockers, splitSkillLinks } from './mentions.ts';
import { answerMeter } from './metering.ts';
import { TurnSchema } from './outcome.ts';
import type { OwnHooks } from './own-hooks.ts';
import type { IThreadListener } from './rpc.ts';
import { planSandbox } from './sandbox.ts';
import type { CodexServers } from './servers.ts';
import { type ISessionTools, type IToolOffer, prepareTools } from './session-tools.ts';
import {
  applyModelAndEffort,
  checkEffort,
  checkTaken,
  effectiveSettings,
  type IOpened,
  OpenedSchema,
  readLiveSettings,
  settingParams,
} from './settings.ts';
import { type ExtraSkillRoots, readSkills } from './skills.ts';
import { ownSetupConfig } from './thread-servers.ts';
import { whenRefused } from './threads.ts';
import { CodexTurns } from './turns.ts';
import { worktreeConfig } from './worktree-environment.ts';

const MAX_UNLOAD_PAUSE_MS = 6000;

/** Matches Codex's refusal to open a thread when it cannot reach our tools, as when a firewall is in the way. */
const TOOLS_UNREACHABLE = new RegExp(`required MCP servers failed to initialize: ${AGENT_TOOLS_SERVER}:`);

const TurnListSchema = z.object({ data: z.array(TurnSchema) });

/** The settings and services that the provider passes to every session. */
export interface ISessionExtras {
  extraRoots: ExtraSkillRoots;
  toolOffer: IToolOffer;
  servers: CodexServers;
  ownHooks: OwnHooks;
  stateRoot: string;
  configuration: IConfigurationReplies;
}

type IOpeningExtras = ISessionExtras & { tools: ISessionTools };

export class CodexSession implements IProviderSession {
  readonly nativeId: string;
  readonly outlivesRuntime: boolean;
  readonly explainsRefusals = true;
  isReplacement = false;
  lineage: INativeLineage | undefined;
  readonly hasAgentTools: boolean | undefined;
  /** Resolves when the session needs its connection no more. */
  readonly released: IDeferred<void> = deferred();
  readonly #connection: CodexConnection;
  readonly #cwd: string;
  readonly #extraRoots: ExtraSkillRoots;
  readonly #servers: CodexServers;
  readonly #ownHooks: OwnHooks;
  readonly #turns: CodexTurns;
  readonly #tools: ISessionTools;
  #opened: IOpened | undefined;
  #loss: { error: HqError; isStopped: boolean } | undefined;
  #closing: Promise<void> | undefined;

  static async open(
    connection: CodexConnection,
    request: ISessionRequest,
    events: IProviderSessionEvents,
    extras: ISessionExtras,
  ): Promise<CodexSession> {
    McpStartup.of(connection);
    const openWith = async (each: ISessionRequest, offer: IToolOffer): Promise<CodexSession> => {
      let session: CodexSession | undefined;
      const tools = await prepareTools(connection, each, offer, () => session?.nativeId ?? each.nativeId ?? '');
      try {
        session = await CodexSession.#open(connection, each, events, { ...extras, tools });
        return session;
      } catch (error) {
        tools.revoke?.();
        throw error;
      }
    };
    const open = async (each: ISessionRequest): Promise<CodexSession> =>
      (await openWith(each, extras.toolOffer).catch(whenRefused(TOOLS_UNREACHABLE, null))) ??
      openWith(each, { ...extras.toolOffer, whyUnavailable: 'it cannot reach their server on 127.0.0.1' });
    if (request.hasHistory) return open(request);
    // Codex 0.160 saves a thread only with its first turn, so an unused one is made again.
    const saved = await open(request).catch(whenRefused(/no rollout found/, null));
    return saved ?? Object.assign(await open({ ...request, nativeId: null, forkOf: null }), { isReplacement: true });
  }

  static async #open(
    connection: CodexConnection,
    request: ISessionRequest,
    events: IProviderSessionEvents,
    extras: IOpeningExtras,
  ): Promise<CodexSession> {
    const { extraRoots, tools } = extras;
    const { nativeId, forkOf, workspaceRoot: cwd, settings } = request;
    const own = ownSetupConfig(request, extras.configuration.workspace);
    const hooks = await extras.ownHooks.configFor(connection, request.isMetered);
    if (request.isMetered && !hooks)
      throw unsupported(
        CODEX.name,
        'a limit on cost or tokens here',
        'Its daemon, settings or managed requirements leave our hook out.',
      );
    const [config, sandbox] = await Promise.all([
      connection.isShared
        ? commandEnvironmentConfig(connection, cwd, request.env)
        : { ...hooks, ...worktreeConfig(request) },
      planSandbox(connection, request, extras),
    ]);
    const params = {
      cwd,
      ...settingParams(settings, { ...config, ...sandbox.config, ...own, ...tools.config }),
      ...sandbox.params,
    };
    const create = (): Promise<unknown> =>
      forkOf
        ? connection.request('thread/fork', { ...params, threadId: forkOf, excludeTurns: true })
        : connection.request('thread/start', {
            ...params,
            selectedCapabilityRoots: extraRoots.capabilityRoots,
            dynamicTools: tools.dynamic,
          });
    const created = nativeId ? null : OpenedSchema.parse(await create());
    const session = new CodexSession(connection, nativeId ?? created?.thread.id ?? '', cwd, events, extras);
    try {
      const opened = await sandbox.apply(created ?? (await session.#resume(params, request.lostTurnIds)));
      const { id: _id, ...lineage } = opened.thread;
      session.#opened = opened;
      session.#turns.model = opened.model;
      session.lineage = lineage;
      checkTaken(settings, effectiveSettings(opened));
      await checkEffort(connection, opened.model, settings.effort);
      // Codex does not save a thread with no turn, unless it has a name.
      await session.rename(request.name);
      return session;
    } catch (error) {
      await session.#turns.request('thread/unsubscribe').catch(ignore);
      session.#release();
      throw error;
    }
  }

  private constructor(
    connection: CodexConnection,
    nativeId: string,
    cwd: string,
    events: IProviderSessionEvents,
    { extraRoots, tools, servers, ownHooks }: IOpeningExtras,
  ) {
    this.nativeId = nativeId;
    this.outlivesRuntime = connection.isShared;
    this.#connection = connection;
    this.#cwd = cwd;
    this.#extraRoots = extraRoots;
    this.#servers = servers;
    this.#ownHooks = ownHooks;
    this.#tools = tools;
    this.hasAgentTools = tools.hasAgentTools;
    this.#turns = new CodexTurns(connection, nativeId, events, tools.agentTools);
    const lost: IThreadListener['lost'] = (loss): void => {
      this.#loss = loss;
      if (!this.#closing) events.lost(loss);
      this.#turns.abandon(loss.error);
      this.#release();
    };
    connection.listen(nativeId, { receive: (message) => this.#turns.receive(message), dying: events.dying, lost });
  }

  async startTurn(input: IProviderInput, { requestId }: IProviderCall): Promise<{ turnId: string }> {
    const parts = await this.#prepare(input).catch((error: unknown) => Promise.reject(notSent(error)));
    return this.#turns.start({ input: parts, outputSchema: input.settings.outputSchema }, requestId);
  }

  /** Codex lists an MCP server's tools only when it loads a thread. Dynamic tools are all there from the start. */
  async changeTools(tools: readonly IAgentToolDescriptor[]): Promise<boolean> {
    return this.#tools.revoke === undefined && !tools.some(({ isProgramTool }) => isProgramTool);
  }

  async enforceDenials(rules: readonly string[]): Promise<void> {
    const hasHook = (await this.#ownHooks.configFor(this.#connection, false)) !== undefined;
    requireEnforceable(rules, hasHook, this.#connection.isShared);
    this.#ownHooks.activate();
  }

  /**
   * Whether a process is this thread's. Threads share a server, which gives each command the ID of its thread in a
   * variable.
   */
  ownsProcess({ rootPid, environment }: IAgentProcess): boolean {
    const ids = [this.nativeId, ...this.#turns.subagents.ids];
    const isOurs = this.#connection.isShared
      ? rootPid === undefined && this.#turns.isOurs
      : rootPid === this.#connection.pid;
    return isOurs && ids.some((id) => environment.includes(`CODEX_THREAD_ID=${id}`));
  }

  answerHook(input: unknown): Promise<object> | undefined {
    return answerMeter(this.#turns, this.#connection, input) ?? answerHook(this.#turns, input);
  }

  compact({ requestId }: IProviderCall): Promise<{ turnId: string }> {
    return this.#turns.compact(requestId);
  }

  steer(turnId: string, text: string, { requestId }: IProviderCall): Promise<void> {
    return this.#turns.steer(turnId, text, requestId);
  }

  interrupt(turnId: string): Promise<void> {
    return this.#turns.interrupt(turnId);
  }

  async reply(
    promptId: string,
    response: IApprovalResponse,
    { requestId }: IProviderCall,
    reason?: string,
  ): Promise<void> {
    if (reason) await this.#turns.prompts.explain(promptId, this.nativeId, reason);
    return this.#turns.reply(promptId, response, requestId);
  }

  async rename(name: string): Promise<void> {
    await this.#turns.request('thread/name/set', { name });
  }

  async control(command: ISessionControl): Promise<IControlOutcome> {
    if (command.kind === 'thread-revert')
      await this.#turns.request('thread/revert', { beforeTurnId: command.beforeTurnId });
    else if (command.kind === 'skills-reload') await readSkills(this.#connection, this.#cwd, this.#extraRoots, true);
    else if (command.kind === 'mcp-reload') await this.#reloadMcpServers();
    else throw refused(CODEX, command.kind);
    return { controlState: command.kind === 'mcp-reload' ? 'accepted' : 'applied' };
  }

  mcpLogin(name: string): Promise<IProviderLogin> {
    return startLogin(this.#connection, { name, threadId: this.nativeId });
  }

  readSkills(): Promise<IInventory<IProviderSkill>> {
    return readSkills(this.#connection, this.#cwd, this.#extraRoots, false);
  }

  readMcpServers(): Promise<IInventory<IProviderMcpServer>> {
    const threadId = this.nativeId;
    const startup = McpStartup.of(this.#connection);
    return readMcpServers(this.#connection, { threadId, cwd: this.#cwd }, () => startup.statesOf(threadId));
  }

  async readConfiguration(): Promise<IProviderConfiguration> {
    const [live, choices] = await Promise.all([
      readLiveSettings(this.#connection, this.nativeId),
      readProfiles(this.#connection, this.#cwd),
    ]);
    const opened = this.#opened as IOpened;
    return {
      settings: { ...effectiveSettings(opened), ...live },
      instructionSources: { paths: opened.instructionSources, isComplete: true },
      choices,
    };
  }

  close(): Promise<void> {
    this.#closing ??= this.#turns
      .stopAll()
      .then(() => this.#unload())
      .catch((error: unknown): void => {
        if (!this.#loss?.isStopped) throw error;
      })
      .finally(() => this.#release());
    return this.#closing;
  }

  async #reloadMcpServers(): Promise<void> {
    const connections = new Set([this.#connection, ...this.#servers.connections]);
    await Promise.all([...connections].map((connection) => connection.request('config/mcpServer/reload', {})));
  }

  /**
   * Waits for our own server to unload the thread. It holds the thread's write lock until then, and the next opening
   * may be in another server.
   */
  async #unload(): Promise<void> {
    const { isShared } = this.#connection;
    const unloaded = isShared ? undefined : this.#connection.nextNotification('thread/closed', this.nativeId);
    await this.#turns.request('thread/unsubscribe');
    await unloaded;
    if (!isShared) await this.#turns.endDetachedCommands();
  }

  /** Applies the input's settings, and gives its parts as Codex takes them. */
  async #prepare({ text, skill, files, settings }: IProviderInput): Promise<object[]> {
    const texts = [text, ...files.filter(({ mediaType }) => mediaType === 'text/plain').map(labelTextFile)];
    const images = files.filter(({ mediaType }) => mediaType !== 'text/plain');
    const blockers = await mentionBlockers(texts, skill?.name, () => this.readSkills());
    await applyModelAndEffort(this.#connection, this.nativeId, settings);
    this.#turns.model = settings.model ?? this.#turns.model;
    return [
      ...texts.flatMap(splitSkillLinks).map((each) => ({ type: 'text', text: each })),
      ...images.map((file) => ({ type: 'image', url: `data:${file.mediaType};base64,${toBase64(file)}` })),
      ...(skill?.path ? [{ type: 'skill', name: skill.name, path: this.#extraRoots.nativePath(skill.path) }] : []),
      ...blockers,
    ];
  }

  /** Resumes the thread. On the daemon it may be in a turn that began before this connection did. */
  #resume(params: object, lostTurnIds: string[]): Promise<IOpened> {
    return this.#turns.holdingMessages(async (): Promise<IOpened> => {
      const opened = OpenedSchema.parse(await this.#requestResume({ ...params, excludeTurns: true }));
      const turns =
        this.#connection.isShared &&
        (await this.#turns.request('thread/turns/list', { limit: 1, itemsView: 'notLoaded' }).catch(ignore));
      const [last] = TurnListSchema.safeParse(turns).data?.data ?? [];
      if (last?.status === 'inProgress') this.#turns.started(last, lostTurnIds.includes(last.id));
      if (this.#connection.isShared) await this.#turns.subagents.findRunning();
      return opened;
    });
  }

  /** Sends `thread/resume`, and retries while Codex is still unloading a thread that was closed a moment ago. */
  async #requestResume(params: object): Promise<unknown> {
    for (let pauseMs = 5; pauseMs < MAX_UNLOAD_PAUSE_MS; pauseMs *= 2) {
      const reply = await this.#turns.request('thread/resume', params).catch(whenRefused(/is closing; retry/, null));
      if (reply !== null) return reply;
      await delay(pauseMs);
    }
    return this.#turns.request('thread/resume', params);
  }

  #release(): void {
    this.#tools.revoke?.();
    this.#connection.forget(this.nativeId);
    this.released.resolve();
  }
}
