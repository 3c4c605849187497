import { randomUUID } from 'node:crypto';
import { ignore, settlesWithin } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { refused, turnOver } from '../cli-errors.ts';
import type { IProviderSessionEvents } from '../port.ts';
import type { IAgentProviderEvents } from '../port-context.ts';
import type { IProviderTurnOutcome } from '../port-turns.ts';
import { CLAUDE } from './cli.ts';
import { ClaudeConnection, type IClaudeLaunch } from './connection.ts';
import { ClaudeDenials } from './denials.ts';
import type { IFrame, IMessageFrame, IResultFrame, ISystemFrame } from './frames.ts';
import { housekeepingId } from './housekeeping.ts';
import type { IUserMessage } from './input.ts';
import { blocksOf } from './items.ts';
import { ClaudeLiveOutput } from './live-output.ts';
import { hookStopReasonIn } from './notices.ts';
import { readOutcome } from './outcome.ts';
import { ClaudePrompts } from './prompts.ts';
import { ClaudeTasks } from './tasks.ts';
import { ClaudeTurn } from './turn.ts';
import { asText } from './untyped-json.ts';
import { UsageMeter } from './usage-meter.ts';
import { WindDown } from './wind-down.ts';

/** How long the end of a turn may wait for the last requests to the CLI, such as the one that reads its usage. */
const LEFTOVERS_MS = 6000;

/** The `system` frames that change a process's state. Those that are only shown are in `NOTICE_READERS`. */
export const HANDLED_SUBTYPES = [
  'init',
  'session_state_changed',
  'task_started',
  'task_notification',
  'background_tasks_changed',
  'status',
  'compact_boundary',
  'hook_response',
] as const;

/** One `claude` process, and the turns that it runs. */
export class ClaudeProcess {
  readonly connection: ClaudeConnection;
  readonly prompts: ClaudePrompts;
  readonly denials: ClaudeDenials;
  readonly tasks: ClaudeTasks;
  readonly usage: UsageMeter = new UsageMeter();
  /** The thread's own MCP servers that did not start. The next turn says so. */
  failedServers: string[] = [];
  readonly #events: IProviderSessionEvents;
  readonly #providerEvents: IAgentProviderEvents;
  readonly #output: ClaudeLiveOutput;
  readonly #windDown: WindDown;
  /** The turn of the input that we wrote. Its ID is that message's UUID. */
  #ours: ClaudeTurn | null = null;
  /** The turn that has begun. The CLI may run one of its own while ours waits behind it. */
  #current: ClaudeTurn | null = null;
  /** Whether the CLI says when it goes idle. A person's settings can turn that off. */
  #reportsState = false;
  #isEnded = false;

  /** Starts the process. `events.lost` is called when it ends, whatever the cause. */
  constructor(launch: IClaudeLaunch, events: IProviderSessionEvents) {
    this.#events = events;
    this.#providerEvents = launch.context.events;
    this.connection = new ClaudeConnection(launch, (frame: IFrame): void => this.#receive(frame));
    this.prompts = new ClaudePrompts(this.connection, events, (toolUseId) => this.denials.folderOf(toolUseId));
    this.denials = new ClaudeDenials(this.connection, events, (agentId) => this.#turnIdOf(agentId));
    this.#output = new ClaudeLiveOutput(events);
    this.tasks = new ClaudeTasks(events);
    this.#windDown = new WindDown(this, events, (turn) => this.#finishIfOver(turn));
    void this.connection.ended.then((loss): void => {
      this.#windDown.cancel();
      this.#isEnded = true;
      this.tasks.close();
      events.lost(loss);
      for (const turn of this.#turns) turn.fail(loss.error);
      this.prompts.expireAll(loss.error);
    });
  }

  get runningTurn(): ClaudeTurn | null {
    return this.#current;
  }

  get isBusy(): boolean {
    return this.#turns.length > 0 || this.tasks.isBusy || this.prompts.isWaiting;
  }

  async startTurn(uuid: string, message: IUserMessage, purpose?: ClaudeTurn['purpose']): Promise<ClaudeTurn> {
    const turn = new ClaudeTurn({ turnId: uuid, requestId: uuid }, purpose);
    turn.isCommand = message.isCommand;
    this.#ours = turn;
    if (!message.isCommand) this.#output.promptSent(uuid, message.content);
    // If the CLI has just begun a turn of its own, the priority `later` makes our message wait for that turn's end
    // instead of steering it.
    await this.#write(turn, uuid, message, { priority: 'later' });
    return turn;
  }

  /** Writes a record to the transcript without calling the model, and returns its UUID. */
  async writeNameRecord(name: string): Promise<string> {
    const turn = await this.startTurn(
      housekeepingId(),
      { content: `/rename ${name}`, isCommand: true },
      'housekeeping',
    );
    if ((await turn.ended.promise).state !== 'completed') throw refused(CLAUDE, 'to record the name');
    return turn.identity.turnId;
  }

  async steer(turnId: string, text: string, uuid: string): Promise<void> {
    const turn = this.#turns.find(({ identity }) => identity.turnId === turnId);
    await turn?.begun.promise;
    if (!turn || turn !== this.#current || turn.isStopping || turn.isFinishing || turn.purpose !== 'conversation')
      throw turnOver();
    await this.#write(turn, uuid, { content: text, isCommand: false }, {});
    this.#events.steering({ requestId: uuid, state: 'waiting' });
  }

  async interrupt(turnId: string): Promise<void> {
    const turn = this.#turns.find(({ identity }) => identity.turnId === turnId);
    if (!turn || turn.isFinishing) return;
    turn.isStopping = true;
    await (turn.awaitsIdle
      ? this.#abort(turn, { ...turn.identity, state: 'interrupted', text: null })
      : this.#stop(turn));
  }

  /** Stops a turn that has subagents. The CLI's interrupt stops those too. */
  #abort(turn: ClaudeTurn, outcome: IProviderTurnOutcome): Promise<void> {
    turn.decide(outcome);
    turn.isStopping = true;
    return this.#stop(turn).then(() => this.#windDown.stopping(turn));
  }

  /**
   * Interrupts a turn. An interrupt misses messages that are still in the CLI's queue, so this turn's are withdrawn
   * too.
   */
  async #stop(turn: ClaudeTurn): Promise<void> {
    const isAlone = this.#turns.length === 1;
    const withdraw = (message_uuid: string): Promise<unknown> =>
      this.connection.control('cancel_async_message', { message_uuid });
    await Promise.all([
      ...(isAlone ? [] : [...turn.unanswered.keys()].map(withdraw)),
      (isAlone || turn === this.#current) && this.connection.control('interrupt', { cancel_queued: isAlone }),
    ]);
  }

  get #turns(): ClaudeTurn[] {
    return [...new Set([this.#current, this.#ours])].filter((turn) => turn !== null);
  }

  #write(turn: ClaudeTurn, uuid: string, { content, isCommand }: IUserMessage, options: object): Promise<void> {
    const acknowledged = turn.expect(uuid);
    // `client_composed` keeps a leading "/clear" or an "@path" as plain text.
    this.connection.send({
      type: 'user',
      uuid,
      parent_tool_use_id: null,
      client_composed: !isCommand,
      ...options,
      message: { role: 'user', content },
    });
    return acknowledged;
  }

  #turnOf(uuid: string | undefined): ClaudeTurn | undefined {
    return this.#turns.find(({ unanswered }) => unanswered.has(uuid ?? ''));
  }

  #receive(frame: IFrame): void {
    const turnId = this.#current?.identity.turnId ?? null;
    switch (frame.type) {
      case 'command_lifecycle':
        this.#messageProgressed(frame.command_uuid, frame.state);
        break;
      case 'system':
        this.#system(frame);
        break;
      case 'stream_event':
        if (frame.parent_tool_use_id) break;
        this.#current?.answer.messageEnded(frame.event?.delta?.stop_reason);
        this.#output.stream(frame, turnId);
        break;
      case 'user':
      case 'assistant':
        this.#message(frame);
        break;
      case 'result':
        this.#result(frame);
        break;
      case 'control_request':
        this.denials.asked(frame.request);
        this.prompts.receive(frame.request_id, frame.request, (agentId) => this.#turnIdOf(agentId));
        break;
      case 'control_cancel_request':
        this.prompts.expire(frame.request_id);
        break;
      case 'control_response':
        this.prompts.echoed(frame.response.request_id);
        break;
      case 'rate_limit_event':
        this.#providerEvents.usageChanged({ isNewAccount: false });
        if (this.#current)
          this.#current.quotaResetsAt =
            frame.rate_limit_info?.status === 'rejected'
              ? (frame.rate_limit_info.resetsAt ?? 0) * 1000 || null
              : undefined;
        break;
      case 'auth_status':
        this.#providerEvents.usageChanged({ isNewAccount: true });
        break;
      case 'conversation_reset':
        throw new HqError('JG_AGENT_HQ_PROVIDER_FAILED', "claude left this thread's session for a new one.");
    }
  }

  /**
   * The ID of the running turn, if `agentId` is the thread's own agent or a subagent that this turn gave work to.
   * Otherwise null.
   */
  #turnIdOf(agentId: string | undefined): string | null {
    const turnId = this.#current?.identity.turnId ?? null;
    return (this.tasks.subagent(agentId)?.turnId ?? turnId) === turnId ? turnId : null;
  }

  #messageProgressed(uuid: string, state: string): void {
    const turn = this.#turnOf(uuid);
    if (!turn) return;
    turn.unanswered.get(uuid)?.resolve();
    if (state === 'started') {
      if (uuid !== turn.identity.turnId) this.#events.steering({ requestId: uuid, state: 'read' });
      this.#begin(turn);
      this.#output.promptStarted(uuid);
      // The message left the CLI's queue just as we withdrew it, so the turn must be interrupted after all.
      if (turn.isStopping) this.#stop(turn).catch(ignore);
    } else if (state === 'completed' || state === 'cancelled') {
      // The CLI skips an input whose UUID the session has seen, and gives it no result.
      if (state === 'completed' && turn !== this.#current) {
        turn.addResult({
          ...turn.identity,
          state: 'failed',
          text: null,
          error: refused(CLAUDE, 'to run an input that it had seen before'),
        });
      }
      turn.account(uuid);
      this.#finishIfOver(turn);
    }
  }

  #begin(turn: ClaudeTurn): void {
    turn.isRunning = true;
    turn.begun.resolve();
    if (turn === this.#current) return;
    // If a turn that the CLI began by itself is still open, it was only waiting for its steering, and it ends when the
    // next turn begins.
    const previous = this.#current;
    if (previous && previous !== this.#ours) this.#finish(previous);
    this.#current = turn;
    if (turn.purpose === 'housekeeping') return;
    this.#events.turnStarted(turn.identity);
    for (const name of this.failedServers.splice(0)) {
      const text = `The MCP server ${name} did not start.`;
      this.#events.item({ id: randomUUID(), turnId: turn.identity.turnId, kind: 'notice', text });
    }
  }

  #system(frame: ISystemFrame): void {
    const turn = this.#current;
    switch (HANDLED_SUBTYPES.find((subtype) => subtype === frame.subtype)) {
      case 'init': {
        const named = frame.user_message_uuids.map((uuid) => this.#turnOf(uuid)).find(Boolean);
        if (!named && turn?.isFinishing) this.#finish(turn);
        this.#begin(named ?? this.#current ?? new ClaudeTurn({ turnId: randomUUID(), requestId: null }));
        // A subagent's report that was queued just before the interrupt has started the model again, so the interrupt
        // is repeated.
        if (!named && this.#current?.isStopping) this.#stop(this.#current).catch(ignore);
        break;
      }
      case 'session_state_changed':
        this.#reportsState = true;
        if (frame.state === 'idle' && turn?.awaitsIdle) this.#windDown.idle(turn);
        else this.#windDown.cancel();
        break;
      case 'task_started':
        if (this.tasks.started(frame, turn?.identity.turnId ?? null) && turn) turn.awaitsIdle ||= this.#reportsState;
        break;
      case 'task_notification':
        this.tasks.ended(frame);
        break;
      case 'background_tasks_changed':
        this.tasks.listed(frame);
        break;
      case 'status':
        if (frame.permissionMode) this.#events.permissionModeChanged(frame.permissionMode);
        break;
      case 'compact_boundary':
        if (turn) turn.isCompacted = true;
        break;
      case 'hook_response':
        if (turn) turn.hookStopReason = hookStopReasonIn(frame) ?? turn.hookStopReason;
        break;
      case undefined:
    }
    if (turn?.purpose !== 'housekeeping') this.#output.system(frame, turn?.identity.turnId ?? null);
  }

  #message(frame: IMessageFrame): void {
    const turn = this.#current;
    const echoed = frame.isReplay ? this.#turnOf(frame.uuid) : undefined;
    echoed?.unanswered.get(frame.uuid ?? '')?.resolve();
    for (const block of blocksOf(frame.message?.content)) {
      if (typeof block.tool_use_id === 'string') this.prompts.toolFinished(block.tool_use_id);
      if (block.type === 'tool_use') this.tasks.toolCalled(asText(block.name));
      if (block.type === 'text' && frame.type === 'assistant' && !frame.parent_tool_use_id)
        turn?.answer.addText(asText(block.text) ?? '');
    }
    if (turn && frame.error && !frame.parent_tool_use_id) turn.apiErrorKind = frame.error;
    if (turn?.purpose === 'housekeeping') return;
    this.#output.message(frame, {
      turnId: this.#turnIdOf(frame.agent_id),
      // A subagent that is given more work keeps the conversation of the call that first started it.
      subagentCallId: this.tasks.subagent(frame.agent_id)?.callId ?? frame.parent_tool_use_id,
      isLiteral: echoed?.isCommand === false,
    });
  }

  /**
   * Handles a result, which answers only the messages that it names. Finished background work produces results of its
   * own.
   */
  #result(frame: IResultFrame): void {
    const usage = this.usage.afterResult(frame);
    this.denials.result(frame);
    const namesNoSource = frame.user_message_uuids.length === 0 && !frame.origin;
    (this.#current ?? this.#ours)?.addSpending(usage);
    for (const turn of this.#turns) {
      const named = namesNoSource && turn === this.#current ? [turn.identity.turnId] : frame.user_message_uuids;
      if (turn !== this.#current && !named.some((uuid) => turn.unanswered.has(uuid))) continue;
      for (const uuid of named) turn.account(uuid);
      const outcome = readOutcome(turn, frame);
      turn.addResult(outcome);
      // Subagents must not work on for a turn that has failed, least of all one that a hook has stopped.
      if (outcome.state === 'failed' && turn.awaitsIdle && !turn.isStopping) this.#abort(turn, outcome).catch(ignore);
      this.#finishIfOver(turn);
    }
  }

  #finishIfOver(turn: ClaudeTurn): void {
    if (!turn.isOver || turn.isFinishing) return;
    const leftovers = turn === this.#current ? this.#windDown.leftoversOf(turn) : [];
    turn.isFinishing = leftovers.length > 0;
    if (!turn.isFinishing) this.#finish(turn);
    else void settlesWithin(Promise.allSettled(leftovers), LEFTOVERS_MS).then(() => this.#finish(turn));
  }

  #finish(turn: ClaudeTurn): void {
    if (this.#isEnded || !this.#turns.includes(turn)) return;
    if (turn === this.#ours) this.#ours = null;
    if (turn === this.#current) {
      this.#current = null;
      this.#output.discardPartial();
    }
    this.prompts.expireTurn(turn.identity.turnId);
    this.tasks.turnEnded(turn.identity.turnId);
    if (turn.purpose !== 'housekeeping') this.#events.turnCompleted(turn.outcome);
    turn.begun.resolve();
    turn.ended.resolve(turn.outcome);
  }
}
