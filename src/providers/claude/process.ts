import { randomUUID } from 'node:crypto';
import { HqError } from '../../contracts/errors.ts';
import { ignore } from '../../platform/async.ts';
import { refused, turnOver } from '../native-cli.ts';
import type { IAgentProviderEvents, IProviderSessionEvents } from '../port.ts';
import { CLAUDE } from './cli.ts';
import { ClaudeConnection, type IClaudeLaunch } from './connection.ts';
import type { IFrame, IMessageFrame, IResultFrame, ISystemFrame } from './frames.ts';
import { housekeepingId } from './housekeeping.ts';
import type { IUserMessage } from './input.ts';
import { blocksOf } from './items.ts';
import { ClaudeLiveOutput } from './live-output.ts';
import { readOutcome } from './outcome.ts';
import { ClaudePrompts } from './prompts.ts';
import { ClaudeTurn } from './turn.ts';

/** The turn that reports finished background work begins some milliseconds after the task list empties. */
const FOLLOW_UP_MS = 1000;

/** One `claude` process, and the turns that it runs. */
export class ClaudeProcess {
  readonly connection: ClaudeConnection;
  readonly prompts: ClaudePrompts;
  /** Why the CLI would not start, when it said so. */
  startupFailure: string | undefined;
  hasBackgroundWork = false;
  readonly #events: IProviderSessionEvents;
  readonly #providerEvents: IAgentProviderEvents;
  readonly #output: ClaudeLiveOutput;
  /** The turn of the input that we wrote. Its ID is that message's UUID. */
  #ours: ClaudeTurn | null = null;
  /** The turn that has begun. The CLI may run one of its own while ours waits behind it. */
  #current: ClaudeTurn | null = null;
  #followUp: ReturnType<typeof setTimeout> | undefined;

  /** `events.lost` is told of the process's end, whatever its cause. */
  constructor(launch: IClaudeLaunch, events: IProviderSessionEvents) {
    this.#events = events;
    this.#providerEvents = launch.context.events;
    this.connection = new ClaudeConnection(launch, (frame: IFrame): void => this.#receive(frame));
    this.prompts = new ClaudePrompts(this.connection, events);
    this.#output = new ClaudeLiveOutput(events);
    void this.connection.ended.then((loss): void => {
      clearTimeout(this.#followUp);
      events.lost(loss);
      for (const turn of this.#turns) turn.fail(loss.error);
      this.prompts.expireAll(loss.error);
    });
  }

  get isBusy(): boolean {
    return this.#turns.length > 0 || this.hasBackgroundWork || this.prompts.isWaiting;
  }

  async startTurn(uuid: string, message: IUserMessage, purpose?: ClaudeTurn['purpose']): Promise<ClaudeTurn> {
    const turn = new ClaudeTurn({ turnId: uuid, requestId: uuid }, purpose);
    turn.isCommand = message.isCommand;
    this.#ours = turn;
    // If the CLI has just begun a turn of its own, `later` waits for its end instead of steering it.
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
    if (!turn || turn !== this.#current || turn.isStopping || turn.purpose !== 'conversation') throw turnOver();
    await this.#write(turn, uuid, { content: text, isCommand: false }, {});
  }

  async interrupt(turnId: string): Promise<void> {
    const turn = this.#turns.find(({ identity }) => identity.turnId === turnId);
    if (!turn) return;
    turn.isStopping = true;
    await this.#stop(turn);
  }

  /** An interrupt misses a message that is still in the CLI's queue, so those are withdrawn, and none of another turn. */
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
        this.prompts.receive(frame.request_id, frame.request, turnId);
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

  #messageProgressed(uuid: string, state: string): void {
    const turn = this.#turnOf(uuid);
    if (!turn) return;
    turn.unanswered.get(uuid)?.resolve();
    if (state === 'started') {
      this.#begin(turn);
      // It left the queue just as we withdrew it.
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
    // A turn of the CLI's own that was only waiting for its steering gives way to the next.
    const previous = this.#current;
    if (previous && previous !== this.#ours) this.#finish(previous);
    this.#current = turn;
    if (turn.purpose !== 'housekeeping') this.#events.turnStarted(turn.identity);
  }

  #system(frame: ISystemFrame): void {
    if (frame.subtype === 'init') {
      const named = frame.user_message_uuids.map((uuid) => this.#turnOf(uuid)).find(Boolean);
      this.#begin(named ?? this.#current ?? new ClaudeTurn({ turnId: randomUUID(), requestId: null }));
    } else if (frame.subtype === 'task_started' || frame.subtype === 'task_notification') {
      this.prompts.noteTask(
        frame.task_id ?? '',
        frame.subtype === 'task_started' ? this.#current?.identity.turnId : undefined,
      );
    } else if (frame.subtype === 'compact_boundary') {
      if (this.#current) this.#current.isCompacted = true;
    } else if (frame.subtype === 'api_retry') {
      this.#output.retrying(frame, this.#current?.identity.turnId ?? null);
    } else if (frame.subtype === 'background_tasks_changed') {
      clearTimeout(this.#followUp);
      if (frame.tasks.length > 0) this.#setBackgroundWork(true);
      else this.#followUp = setTimeout(() => this.#setBackgroundWork(false), FOLLOW_UP_MS);
    }
  }

  #setBackgroundWork(isActive: boolean): void {
    this.hasBackgroundWork = isActive;
    this.#events.backgroundWork(isActive);
  }

  #message(frame: IMessageFrame): void {
    const echoed = frame.isReplay ? this.#turnOf(frame.uuid) : undefined;
    echoed?.unanswered.get(frame.uuid ?? '')?.resolve();
    for (const { tool_use_id } of blocksOf(frame.message?.content))
      if (typeof tool_use_id === 'string') this.prompts.toolFinished(tool_use_id);
    if (this.#current?.purpose !== 'housekeeping')
      this.#output.message(frame, this.#current?.identity.turnId ?? null, echoed?.isCommand === false);
  }

  /** A result answers only the messages that it names. Finished background work produces results of its own. */
  #result(frame: IResultFrame): void {
    this.startupFailure ??= frame.startup_failure_reason;
    const namesNoSource = frame.user_message_uuids.length === 0 && !frame.origin;
    for (const turn of this.#turns) {
      const named = namesNoSource && turn === this.#current ? [turn.identity.turnId] : frame.user_message_uuids;
      if (turn !== this.#current && !named.some((uuid) => turn.unanswered.has(uuid))) continue;
      for (const uuid of named) turn.account(uuid);
      turn.addResult(readOutcome(turn, frame));
      this.#finishIfOver(turn);
    }
  }

  #finishIfOver(turn: ClaudeTurn): void {
    if (turn.isOver) this.#finish(turn);
  }

  #finish(turn: ClaudeTurn): void {
    if (turn === this.#ours) this.#ours = null;
    if (turn === this.#current) {
      this.#current = null;
      this.#output.discardPartial();
    }
    this.prompts.expireTurn(turn.identity.turnId);
    if (turn.purpose !== 'housekeeping') this.#events.turnCompleted(turn.outcome);
    turn.begun.resolve();
    turn.ended.resolve(turn.outcome);
  }
}
