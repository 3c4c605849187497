import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { IInput } from '../../contracts/actions.ts';
import type { IApprovalResponse } from '../../contracts/approvals.ts';
import { deferred, type IDeferred } from '../../platform/async.ts';
import { refused } from '../native-cli.ts';
import type {
  IProviderCall,
  IProviderSession,
  IProviderSessionEvents,
  IProviderTurn,
  IProviderTurnOutcome,
} from '../port.ts';
import { knownMembers, optionalText } from '../wire.ts';
import { CLAUDE } from './cli.ts';
import { ClaudeConnection, type IClaudeLaunch } from './connection.ts';
import type { IFrame, IMessageFrame, IResultFrame, ISystemFrame } from './frames.ts';
import { ClaudeLiveOutput } from './live-output.ts';
import { readOutcome } from './outcome.ts';
import { ClaudePrompts } from './prompts.ts';

/** The turn that reports finished background work begins some milliseconds after the task list empties. */
const FOLLOW_UP_MS = 1000;

const InitializeReplySchema = z.object({ claude_code_version: optionalText });
const InterruptReplySchema = z.object({ still_queued: knownMembers(z.string()) }).catch({ still_queued: [] });

/** The input that we wrote and that has no result yet. Its UUID is the turn's ID. */
interface IPendingInput {
  uuid: string;
  accepted: IDeferred<void>;
  /** Resolves when its turn begins, or when it ends without one. */
  dequeued: IDeferred<void>;
}

export class ClaudeSession implements IProviderSession {
  readonly nativeId: string;
  /** Why the CLI would not start, when it said so. */
  startupFailure: string | undefined;
  readonly #connection: ClaudeConnection;
  readonly #events: IProviderSessionEvents;
  readonly #prompts: ClaudePrompts;
  readonly #output: ClaudeLiveOutput;
  #isOpen = false;
  #input: IPendingInput | null = null;
  /** The running turn. The CLI may run one of its own while our input waits behind it. */
  #turn: IProviderTurn | null = null;
  #followUp: ReturnType<typeof setTimeout> | undefined;

  constructor(launch: IClaudeLaunch, nativeId: string, events: IProviderSessionEvents) {
    this.nativeId = nativeId;
    this.#events = events;
    this.#connection = new ClaudeConnection(launch, (frame: IFrame): void => this.#receive(frame));
    this.#prompts = new ClaudePrompts(this.#connection, events);
    this.#output = new ClaudeLiveOutput(events);
    void this.#connection.ended.then((loss): void => {
      clearTimeout(this.#followUp);
      if (this.#isOpen) events.lost(loss);
      this.#input?.accepted.reject(loss.error);
      this.#input?.dequeued.reject(loss.error);
      this.#prompts.expireAll(loss.error);
    });
  }

  get ended(): Promise<unknown> {
    return this.#connection.ended;
  }

  /** Returns the CLI's version. Naming the session is also the only check that the process holds the right one. */
  async initialize(name: string): Promise<string | null> {
    const [reply] = await Promise.all([this.#connection.control('initialize'), this.rename(name)]);
    this.#isOpen = true;
    return InitializeReplySchema.safeParse(reply).data?.claude_code_version ?? null;
  }

  async startTurn(input: IInput, { requestId }: IProviderCall): Promise<{ turnId: string }> {
    const pending: IPendingInput = { uuid: requestId, accepted: deferred(), dequeued: deferred() };
    this.#input = pending;
    this.#connection.send({
      type: 'user',
      uuid: pending.uuid,
      parent_tool_use_id: null,
      // Keeps a leading "/clear" or an "@path" as plain text.
      client_composed: true,
      // If the CLI has just begun a turn of its own, this waits for its end instead of steering it.
      priority: 'later',
      message: { role: 'user', content: input.text },
    });
    await pending.accepted.promise;
    return { turnId: pending.uuid };
  }

  async interrupt(turnId: string): Promise<void> {
    const input = this.#input?.uuid === turnId ? this.#input : null;
    if (!input && this.#turn?.turnId !== turnId) return;
    if (input && this.#turn && this.#turn.turnId !== turnId) {
      // Only the input is to go, not the turn of the CLI's own that it waits behind.
      await this.#connection.control('cancel_async_message', { message_uuid: turnId });
    } else {
      const reply = await this.#connection.control('interrupt', { cancel_queued: input !== null });
      if (!InterruptReplySchema.parse(reply).still_queued.includes(turnId)) return;
    }
    // The input was still in the CLI's queue. Either it has been withdrawn, or it will run in full unless we try again.
    await input?.dequeued.promise;
    if (this.#turn?.turnId === turnId) await this.#connection.control('interrupt');
  }

  reply(promptId: string, response: IApprovalResponse): Promise<void> {
    return this.#prompts.reply(promptId, response);
  }

  async rename(name: string): Promise<void> {
    await this.#connection.control('rename_session', { title: name, session_id: this.nativeId });
  }

  close(): Promise<void> {
    this.#isOpen = false;
    return this.#connection.close();
  }

  #receive(frame: IFrame): void {
    const turnId = this.#turn?.turnId ?? null;
    switch (frame.type) {
      case 'command_lifecycle':
        if (frame.command_uuid === this.#input?.uuid) this.#inputProgressed(this.#input, frame.state);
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
        this.#prompts.receive(frame.request_id, frame.request, turnId);
        break;
      case 'control_cancel_request':
        this.#prompts.expire(frame.request_id);
        break;
    }
  }

  #inputProgressed(input: IPendingInput, state: string): void {
    const turn = { turnId: input.uuid, requestId: input.uuid };
    if (state === 'completed' && this.#turn?.turnId !== input.uuid) {
      // The CLI skips an input whose UUID the session has seen, and gives it no result.
      this.#complete({
        ...turn,
        state: 'failed',
        text: null,
        error: refused(CLAUDE, 'to run an input that it had seen before'),
      });
    } else if (state === 'cancelled') {
      // This follows the result when there is one, so this input was withdrawn before it ran.
      this.#complete({ ...turn, state: 'interrupted', text: null });
    } else if (state === 'started') {
      this.#beginInput(input);
    } else if (state === 'queued') {
      input.accepted.resolve();
    }
  }

  #beginInput(input: IPendingInput): void {
    input.accepted.resolve();
    input.dequeued.resolve();
    if (this.#turn?.turnId !== input.uuid) this.#begin({ turnId: input.uuid, requestId: input.uuid });
  }

  #begin(turn: IProviderTurn): void {
    this.#turn = turn;
    this.#events.turnStarted(turn);
  }

  #system(frame: ISystemFrame): void {
    if (frame.subtype === 'init') {
      if (this.#input && frame.user_message_uuids.includes(this.#input.uuid)) this.#beginInput(this.#input);
      else if (!this.#turn) this.#begin({ turnId: randomUUID(), requestId: null });
    } else if (frame.subtype === 'api_retry') {
      this.#output.retrying(frame, this.#turn?.turnId ?? null);
    } else if (frame.subtype === 'background_tasks_changed') {
      clearTimeout(this.#followUp);
      if (frame.tasks.length > 0) this.#events.backgroundWork(true);
      else this.#followUp = setTimeout(() => this.#events.backgroundWork(false), FOLLOW_UP_MS);
    }
  }

  #message(frame: IMessageFrame): void {
    if (frame.isReplay && frame.uuid === this.#input?.uuid) this.#input?.accepted.resolve();
    for (const { tool_use_id } of frame.message?.content ?? [])
      if (tool_use_id) this.#prompts.toolFinished(tool_use_id);
    this.#output.message(frame, this.#turn?.turnId ?? null);
  }

  /** A result belongs to our input only if it names it. Finished background work produces results of its own. */
  #result(frame: IResultFrame): void {
    this.startupFailure ??= frame.startup_failure_reason;
    const uuid = this.#input?.uuid;
    const namesNoSource = frame.user_message_uuids.length === 0 && !frame.origin;
    if (uuid && (frame.user_message_uuids.includes(uuid) || (namesNoSource && this.#turn?.turnId === uuid))) {
      this.#complete(readOutcome({ turnId: uuid, requestId: uuid }, frame));
    }
    if (this.#turn?.requestId === null) this.#complete(readOutcome(this.#turn, frame));
  }

  #complete(outcome: IProviderTurnOutcome): void {
    if (this.#turn?.turnId === outcome.turnId) {
      this.#turn = null;
      this.#output.discardPartial();
    }
    if (this.#input?.uuid === outcome.turnId) {
      this.#input.accepted.resolve();
      this.#input.dequeued.resolve();
      this.#input = null;
    }
    this.#prompts.expireTurn(outcome.turnId);
    this.#events.turnCompleted(outcome);
  }
}
