import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { ignore, Lanes, onAbort } from '../../../shared/base/async.ts';
import { conflict, HqError } from '../../../shared/base/errors.ts';
import type { ISessionControl } from '../../contracts/threads/actions.ts';
import type { IApprovalResponse } from '../../contracts/threads/approvals.ts';
import type { IJsonSchema, ISessionSettings, ITurnSettings } from '../../contracts/threads/settings.ts';
import type { INativeLineage } from '../../contracts/threads/threads.ts';
import { notSent, promptGone, turnOver } from '../cli-errors.ts';
import { SessionToolServer } from '../mcp-tools.ts';
import type {
  IAgentProcess,
  IControlOutcome,
  IProviderCall,
  IProviderInput,
  IProviderLogin,
  IProviderSession,
  IProviderSessionEvents,
  ISessionRequest,
  ITurnStart,
} from '../port.ts';
import type { IInventory, IProviderConfiguration, IProviderMcpServer, IProviderSkill } from '../port-reads.ts';
import type { IAgentToolDescriptor, IProviderAgentTools } from '../port-tools.ts';
import { announceToolChange, serveTools, settleTools } from './agent-tools.ts';
import { type IHandshake, readConfiguration, readMcpServers, shakeHands, skillsOf } from './catalog.ts';
import { CLAUDE } from './cli.ts';
import { runControl, startMcpLogin } from './controls.ts';
import { type IHookHandlers, REFUSE_WORKTREES, serveHooks } from './hooks.ts';
import { toUserMessage } from './input.ts';
import { countingHooks, meteringHooks } from './metering.ts';
import { startOwnServers } from './own-servers.ts';
import type { ClaudeProcess } from './process.ts';
import { hideFromSandbox } from './sandbox.ts';
import { applyModelAndEffort, checkStartup, instructionFields, settingArguments } from './settings.ts';
import { whyToolsAreForbidden } from './tool-policy.ts';

export interface ISessionOptions {
  parkAfterMs: number;
  hiddenPaths: string[];
  agentTools: IProviderAgentTools;
  /** How long the thread's own MCP servers may take to start. */
  serverStartMs: number;
  spawn(args: string[], events: IProviderSessionEvents): ClaudeProcess;
  onReady(handshake: IHandshake): void;
  hasReplySince(nativeId: string, time: number): boolean;
}

interface IRunning {
  process: ClaudeProcess;
  handshake: IHandshake;
  /** The process's output schema, which is fixed for all of its turns. */
  outputSchema: IJsonSchema | undefined;
}

/**
 * A thread's session, which outlives its processes. An idle session is parked (its process is ended), and a turn with
 * another output schema needs a new process. Either way the next one resumes the transcript with the same settings.
 */
export class ClaudeSession implements IProviderSession {
  readonly nativeId: string;
  readonly lineage: INativeLineage;
  readonly explainsRefusals = true;
  hasAgentTools = false;
  readonly #options: ISessionOptions;
  readonly #events: IProviderSessionEvents;
  /** Serializes starting the process, ending it when it is idle, and every use of it. */
  readonly #steps = new Lanes();
  readonly #closing = new AbortController();
  #name: string;
  #hasHistory: boolean;
  readonly #hooksOf: (process: ClaudeProcess) => IHookHandlers;
  readonly #place: Pick<ISessionRequest, 'env' | 'workspaceRoot'>;
  readonly #toolServer: SessionToolServer;
  readonly #mcpServers: ISessionRequest['mcpServers'];
  /** The denials that every process of the session must enforce. */
  #denials: readonly string[] = [];
  #settings: ISessionSettings;
  #running: IRunning | undefined;
  /** The CLI's last `initialize` reply and configuration, which answer reads while the idle session has no process. */
  #kept: { handshake: IHandshake; configuration: IProviderConfiguration } | undefined;
  /** Another process has written to the transcript since ours read it, so ours would continue from an old message. */
  #isOutdated = false;
  /**
   * When our process last read the transcript or ended a turn. A reply in the transcript after this time was written by
   * another process.
   */
  #inStepAt = 0;
  #pendingLogins = 0;
  #parking: ReturnType<typeof setTimeout> | undefined;

  constructor(request: ISessionRequest, events: IProviderSessionEvents, options: ISessionOptions) {
    this.nativeId = request.nativeId ?? randomUUID();
    this.lineage = { sessionId: this.nativeId, parentThreadId: null, forkedFromId: request.forkOf };
    this.#name = request.name;
    this.#hasHistory = request.hasHistory;
    this.#settings = request.settings;
    this.#options = options;
    this.#place = request;
    this.#toolServer = new SessionToolServer(options.agentTools, request.tools, () => this.nativeId);
    this.#mcpServers = request.mcpServers;
    this.#hooksOf = (process) => ({
      ...(request.mustStayInWorkspace && REFUSE_WORKTREES),
      ...(request.isMetered ? meteringHooks : countingHooks)(process, events),
    });
    this.#events = {
      ...events,
      permissionModeChanged: (permissionMode: string): void => {
        this.#settings = { ...this.#settings, permissionMode };
        events.permissionModeChanged(permissionMode);
      },
      turnCompleted: (outcome): void => {
        this.#inStepAt = Date.now();
        this.#hasHistory ||= outcome.state === 'completed';
        this.#parking?.refresh();
        // A process reads an API key only when it starts, so the turn after a sign-in needs a new one.
        const isSignedOut = outcome.error?.code === 'JG_AGENT_HQ_PROVIDER_SIGNED_OUT';
        if (isSignedOut || this.#isOutdated) this.#step(() => this.#park()).catch(ignore);
        events.turnCompleted(outcome);
      },
    };
  }

  async open({ nativeId, forkOf }: ISessionRequest, signal: AbortSignal): Promise<void> {
    const resume = forkOf
      ? [`--resume=${forkOf}`, '--fork-session', `--session-id=${this.nativeId}`]
      : nativeId
        ? [`--resume=${nativeId}`]
        : null;
    const { process } = await this.#start(resume, this.#settings.outputSchema, signal);
    if (!forkOf) return;
    // A fork has no transcript of its own until something is written to it, and would be lost on closing.
    await process.writeNameRecord(this.#name).catch(async (error: unknown): Promise<never> => {
      await this.close();
      throw error;
    });
  }

  startTurn(input: IProviderInput, { requestId, signal }: IProviderCall): Promise<ITurnStart> {
    return this.#step(async (): Promise<ITurnStart> => {
      const { process, isEffortDropped } = await this.#applySettings(input.settings, signal).catch((error: unknown) =>
        Promise.reject(notSent(error)),
      );
      if (input.skill) await process.denials.beforeSkill().catch((error: unknown) => Promise.reject(notSent(error)));
      return { turnId: (await process.startTurn(requestId, toUserMessage(input))).identity.turnId, isEffortDropped };
    });
  }

  changeTools(tools: readonly IAgentToolDescriptor[]): Promise<boolean> {
    return this.#step(async (): Promise<boolean> => {
      if (isDeepStrictEqual(tools, this.#toolServer.tools)) return true;
      // A process that was given no server cannot gain one. Only a program's tools are worth another try.
      if (!this.hasAgentTools && tools.some(({ isProgramTool }) => isProgramTool)) return false;
      this.#toolServer.tools = tools;
      if (this.#running && this.hasAgentTools) await announceToolChange(this.#running.process.connection);
      return true;
    });
  }

  enforceDenials(rules: readonly string[]): Promise<void> {
    return this.#step(async (): Promise<void> => {
      await this.#running?.process.denials.enforce(rules, this.#place);
      this.#denials = rules;
    });
  }

  async liftDenials(): Promise<void> {
    if (this.#denials.length > 0) await this.enforceDenials([]);
  }

  compact({ requestId, signal }: IProviderCall): Promise<{ turnId: string }> {
    return this.#using(
      signal,
      async (process) =>
        (await process.startTurn(requestId, { content: '/compact', isCommand: true }, 'compaction')).identity,
    );
  }

  async steer(turnId: string, text: string, { requestId }: IProviderCall): Promise<void> {
    if (!this.#running) throw turnOver();
    await this.#running.process.steer(turnId, text, requestId);
  }

  async interrupt(turnId: string): Promise<void> {
    await this.#running?.process.interrupt(turnId);
  }

  async reply(promptId: string, response: IApprovalResponse, _call: IProviderCall, reason?: string): Promise<void> {
    if (!this.#running) throw promptGone(CLAUDE, true);
    await this.#running.process.prompts.reply(promptId, response, reason);
  }

  rename(name: string, { signal }: IProviderCall): Promise<void> {
    return this.#using(signal, async ({ connection }): Promise<void> => {
      await connection.control('rename_session', { title: name, session_id: this.nativeId });
      this.#name = name;
    });
  }

  control(command: ISessionControl, { signal }: IProviderCall): Promise<IControlOutcome> {
    return this.#using(signal, (process) => runControl(process, this.#name, command));
  }

  mcpLogin(serverName: string, { signal }: IProviderCall): Promise<IProviderLogin> {
    return this.#using(signal, async ({ connection }): Promise<IProviderLogin> => {
      const login = await startMcpLogin(connection, serverName);
      this.#pendingLogins++;
      void login.completion.catch(ignore).then(() => this.#pendingLogins--);
      return login;
    });
  }

  readMcpServers(signal: AbortSignal): Promise<IInventory<IProviderMcpServer>> {
    return this.#using(signal, ({ connection }) => readMcpServers(connection));
  }

  readSkills(): Promise<IInventory<IProviderSkill>> {
    return this.#step(async () =>
      skillsOf(this.#kept?.handshake ?? (await shakeHands(this.#requireRunning().process.connection))),
    );
  }

  readConfiguration(): Promise<IProviderConfiguration> {
    return this.#step(
      async () => this.#kept?.configuration ?? readConfiguration(this.#requireRunning().process.connection),
    );
  }

  ownsProcess({ rootPid }: IAgentProcess): boolean {
    return rootPid !== undefined && rootPid === this.#running?.process.connection.pid;
  }

  sharedWithTerminal(): void {
    if (!this.#running || this.#isOutdated) return;
    this.#isOutdated = true;
    this.#step(() => this.#park()).catch(ignore);
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#endProcess();
    await this.#steps.drain();
  }

  #step<Value>(task: () => Promise<Value>): Promise<Value> {
    return this.#steps.run(this.nativeId, task);
  }

  #using<Value>(signal: AbortSignal, task: (process: ClaudeProcess) => Promise<Value>): Promise<Value> {
    return this.#step(async (): Promise<Value> => {
      const { process } = await this.#wake(signal, this.#settings.outputSchema).catch((error: unknown) =>
        Promise.reject(notSent(error)),
      );
      return task(process);
    });
  }

  async #applySettings(
    { outputSchema, ...change }: ITurnSettings,
    signal: AbortSignal,
  ): Promise<{ process: ClaudeProcess; isEffortDropped: boolean }> {
    if (this.#running && !isDeepStrictEqual(this.#running.outputSchema, outputSchema) && !(await this.#park())) {
      throw conflict(
        'A change of output schema restarts claude, which would end its background work. Wait for that, or close the thread.',
      );
    }
    const { process, handshake } = await this.#wake(signal, outputSchema);
    const isEffortDropped = await applyModelAndEffort(process.connection, handshake, change, this.#settings.model);
    const { model = this.#settings.model, effort = isEffortDropped ? undefined : this.#settings.effort } = change;
    this.#settings = { ...this.#settings, model, effort };
    return { process, isEffortDropped };
  }

  #requireRunning(): IRunning {
    if (!this.#running) throw new HqError('JG_AGENT_HQ_THREAD_CLOSED', 'The thread has closed.');
    return this.#running;
  }

  async #wake(signal: AbortSignal, outputSchema: IJsonSchema | undefined): Promise<IRunning> {
    this.#parking?.refresh();
    // Terminals that have the session open are looked for only at intervals, and one may have used it in between. So
    // the transcript is checked too.
    if (this.#running && !this.#running.process.isBusy)
      this.#isOutdated ||= this.#options.hasReplySince(this.nativeId, this.#inStepAt);
    if (this.#isOutdated) await this.#park();
    return this.#running ?? this.#start([`--resume=${this.nativeId}`], outputSchema, signal);
  }

  async #start(resume: string[] | null, outputSchema: IJsonSchema | undefined, signal: AbortSignal): Promise<IRunning> {
    const given = AbortSignal.any([signal, this.#closing.signal]);
    const resumed = resume && (await this.#launch(resume, outputSchema, given));
    // The CLI saves a session only with its first input, so an unused one is simply made again under the same ID.
    const running =
      resumed ??
      (resume && this.#hasHistory ? null : await this.#launch([`--session-id=${this.nativeId}`], outputSchema, given));
    if (!running) {
      const message = `claude no longer has the transcript of session ${this.lineage.forkedFromId ?? this.nativeId}. Start a new thread.`;
      throw new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { reason: 'no-history', nativeRejection: true });
    }
    this.#running = running;
    this.#kept = undefined;
    this.#isOutdated = false;
    this.#inStepAt = Date.now();
    this.#parking = setTimeout(() => void this.#step(() => this.#park()).catch(ignore), this.#options.parkAfterMs);
    this.#options.onReady(running.handshake);
    return running;
  }

  /** Starts a process for the session. Returns null when there is no such session to resume. */
  async #launch(
    identity: string[],
    outputSchema: IJsonSchema | undefined,
    signal: AbortSignal,
  ): Promise<IRunning | null> {
    signal.throwIfAborted();
    const settings = { ...this.#settings, outputSchema };
    const lost: IProviderSessionEvents['lost'] = (loss): void => {
      if (this.#running?.process !== process) return;
      clearTimeout(this.#parking);
      this.#events.lost(loss);
    };
    const process = this.#options.spawn([...identity, ...settingArguments(settings)], { ...this.#events, lost });
    const { connection } = process;
    void connection.dying.then(() => this.#running?.process === process && this.#events.dying());
    const stopWatching = onAbort(signal, () => void connection.close().catch(ignore));
    try {
      // `rename_session` also verifies that the process has opened the right session, which no other request does.
      const [handshake, reported] = await Promise.all([
        shakeHands(connection, {
          ...instructionFields(settings),
          ...serveTools(connection, this.#toolServer),
          forwardSubagentText: true,
          hooks: serveHooks(connection, {
            ...this.#hooksOf(process),
            PreToolUse: (input) => process.denials.check(input),
          }),
        }),
        connection.control('get_settings'),
        connection.control('rename_session', { title: this.#name, session_id: this.nativeId }),
      ]);
      checkStartup(settings, handshake);
      await process.denials.enforce(this.#denials, this.#place);
      await applyModelAndEffort(connection, handshake, settings, settings.model);
      await hideFromSandbox(connection, reported, this.#options.hiddenPaths);
      const hasTools = await settleTools(connection, this.#toolServer, whyToolsAreForbidden(handshake, reported));
      this.hasAgentTools = hasTools;
      const waitMs = this.#options.serverStartMs;
      process.failedServers = await startOwnServers(connection, this.#mcpServers, { hasTools, waitMs });
      if (identity[0]?.startsWith('--resume')) process.usage.resume(connection);
      signal.throwIfAborted();
      return { process, handshake, outputSchema };
    } catch (error) {
      await connection.close();
      if (connection.startupFailure?.reason === 'resume_target_not_found') return null;
      throw error;
    } finally {
      stopWatching();
    }
  }

  /** Ends the process unless it has something under way, and says whether it did. */
  async #park(): Promise<boolean> {
    if (!this.#running) return true;
    const { process } = this.#running;
    this.#parking?.refresh();
    if (process.isBusy || this.#pendingLogins > 0) return false;
    const [configuration, handshake] = await Promise.all([
      readConfiguration(process.connection),
      shakeHands(process.connection),
    ]);
    if (process.isBusy || Object.values(handshake.work_in_flight ?? {}).some(Boolean)) return false;
    // The agent or a skill may have changed these since we set them, and a resume forgets them.
    const { effort, permissionMode } = configuration.settings;
    this.#settings = {
      ...this.#settings,
      effort: effort ?? undefined,
      permissionMode: permissionMode ?? undefined,
    };
    this.#kept = { configuration, handshake };
    await this.#endProcess().catch((error: HqError): never => {
      this.#events.lost({ error, isStopped: false });
      throw error;
    });
    return true;
  }

  async #endProcess(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    clearTimeout(this.#parking);
    this.#parking = undefined;
    await running?.process.connection.close();
  }
}
