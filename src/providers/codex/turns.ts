import { z } from 'zod';
import { HqError } from '../../contracts/errors.ts';
import { deferred, type IDeferred, ignore } from '../../platform/async.ts';
import { turnOver } from '../native-cli.ts';
import type { IProviderPrompt, IProviderSessionEvents, IProviderTurn } from '../port.ts';
import type { IProviderAgentTools } from '../port-tools.ts';
import { optional, optionalText } from '../wire.ts';
import { answerToolCall } from './agent-tools.ts';
import type { CodexConnection, IRequestId, IServerMessage } from './connection.ts';
import { ItemSchema } from './items.ts';
import { CodexLiveOutput } from './live-output.ts';
import { type ITurn, TurnRecord, TurnSchema } from './outcome.ts';
import { CodexPrompts } from './prompts.ts';
import { readRequest } from './requests.ts';

const TurnParamsSchema = z.object({ turn: TurnSchema });
const ScopeSchema = z.object({
  threadId: optionalText,
  turnId: optionalText,
  item: optional(ItemSchema),
  requestId: optional(z.union([z.string(), z.number()])),
});

interface IActiveTurn extends IProviderTurn {
  record: TurnRecord;
  /** Resolves when Codex reports the turn as started, or as over. */
  begun: IDeferred<void>;
  ended: IDeferred<void>;
}

/** Starts and stops one thread's turns, and follows what Codex reports of them. */
export class CodexTurns {
  readonly prompts: CodexPrompts;
  readonly #threadId: string;
  readonly #connection: CodexConnection;
  readonly #events: IProviderSessionEvents;
  readonly #output: CodexLiveOutput;
  readonly #agentTools: IProviderAgentTools | undefined;
  /** For each subagent's thread, the turn that last gave it work. */
  readonly #launchingTurns = new Map<string, string>();
  #turn: IActiveTurn | null = null;
  /** A compaction is answered without its turn's ID, so it is the next turn that starts. */
  #compaction: { requestId: string; turn: IDeferred<IProviderTurn> } | null = null;
  /** Messages kept back while a call is open whose answer says whose turn they belong to. */
  #held: IServerMessage[] | null = null;

  constructor(
    connection: CodexConnection,
    threadId: string,
    events: IProviderSessionEvents,
    agentTools: IProviderAgentTools | undefined,
  ) {
    this.#agentTools = agentTools;
    this.#threadId = threadId;
    this.#connection = connection;
    this.#events = events;
    this.prompts = new CodexPrompts(connection, events);
    this.#output = new CodexLiveOutput(events);
  }

  start(params: object, requestId: string): Promise<IProviderTurn> {
    return this.holdingMessages(async (): Promise<IProviderTurn> => {
      this.#requireIdle();
      const reply = await this.request('turn/start', { ...params, clientUserMessageId: requestId });
      return this.#track(TurnParamsSchema.parse(reply).turn.id, requestId);
    });
  }

  async compact(requestId: string): Promise<IProviderTurn> {
    this.#requireIdle();
    const turn = deferred<IProviderTurn>();
    this.#compaction = { requestId, turn };
    try {
      await this.request('thread/compact/start');
      return await turn.promise;
    } finally {
      this.#compaction = null;
    }
  }

  async steer(turnId: string, text: string, requestId: string): Promise<void> {
    const turn = this.#turn;
    await turn?.begun.promise;
    if (this.#turn?.turnId !== turnId) throw turnOver();
    await this.request('turn/steer', {
      expectedTurnId: turnId,
      clientUserMessageId: requestId,
      input: [{ type: 'text', text }],
    });
  }

  async interrupt(turnId: string): Promise<void> {
    const turn = this.#turn;
    if (turn?.turnId !== turnId) return;
    // Before `turn/started`, Codex finds no turn to interrupt and then runs it in full.
    await turn.begun.promise;
    if (this.#turn !== turn) return;
    await this.request('turn/interrupt', { turnId }).catch((error: unknown): void => {
      if (this.#turn === turn) throw error;
    });
    await turn.ended.promise;
  }

  /** Ends the thread's turn and its commands. A turn that another client of the daemon drives is left as it is. */
  async stopAll(): Promise<void> {
    const turn = this.#turn;
    if (turn && !turn.requestId && this.#connection.isShared) return;
    if (turn) await this.interrupt(turn.turnId);
    // A refusal means that Codex has already unloaded the thread, or has no such method.
    await this.#endCommands().catch((error: HqError): void => {
      if (!error.nativeRejection) throw error;
    });
  }

  /** Fails whatever waits, when the connection is gone. */
  abandon(error: HqError): void {
    for (const waiter of [this.#turn?.begun, this.#turn?.ended, this.#compaction?.turn]) waiter?.reject(error);
    this.prompts.abandon(error);
  }

  receive(message: IServerMessage): void {
    if (this.#held) {
      this.#held.push(message);
      return;
    }
    const { id, method, params } = message;
    const { threadId, turnId = null, item, requestId } = ScopeSchema.parse(params);
    const isSubagent = threadId !== this.#threadId;
    const turn = this.#turn?.turnId === turnId ? this.#turn : null;
    const isFinished = method === 'item/completed';
    if (turnId && !isSubagent)
      for (const child of item?.receiverThreadIds ?? []) this.#launchingTurns.set(child, turnId);
    const turns = isSubagent
      ? { turnId: null, originTurnId: this.#launchingTurns.get(threadId ?? '') ?? null }
      : { turnId };
    if (id !== undefined) this.#serverRequest(id, message, turns, isSubagent || Boolean(turn?.requestId));
    else if (method === 'serverRequest/resolved' && requestId !== undefined) this.prompts.resolved(requestId);
    else if (isSubagent) {
      if (item?.type === 'fileChange') this.#output.track(item, isFinished);
    } else if (method === 'turn/started') this.started(TurnParamsSchema.parse(params).turn);
    else if (method === 'turn/completed') this.#turnCompleted(TurnParamsSchema.parse(params).turn);
    else if (method === 'item/agentMessage/delta') this.#output.delta(params, turnId);
    else if (method === 'thread/tokenUsage/updated') turn?.record.addUsage(params);
    else if (method === 'error') this.#output.error(params, turnId);
    else if (item && (isFinished || method === 'item/started')) {
      if (isFinished) turn?.record.addItem(item);
      this.#output.item(item, turnId, isFinished);
    }
  }

  request(method: string, params: object = {}): Promise<unknown> {
    return this.#connection.request(method, { threadId: this.#threadId, ...params });
  }

  async holdingMessages<Value>(call: () => Promise<Value>): Promise<Value> {
    const held: IServerMessage[] = [];
    this.#held = held;
    try {
      return await call();
    } finally {
      this.#held = null;
      for (const message of held) this.receive(message);
    }
  }

  #track(turnId: string, requestId: string | null): IActiveTurn {
    if (this.#turn?.turnId !== turnId) {
      this.#turn = { turnId, requestId, record: new TurnRecord(), begun: deferred(), ended: deferred() };
    }
    return this.#turn;
  }

  started({ id }: ITurn): void {
    const { turnId, requestId, begun } = this.#track(id, this.#compaction?.requestId ?? null);
    this.#compaction?.turn.resolve({ turnId, requestId });
    begun.resolve();
    this.#events.turnStarted({ turnId, requestId });
  }

  #turnCompleted(native: ITurn): void {
    const turn = this.#turn;
    if (turn?.turnId !== native.id) return;
    this.#turn = null;
    const outcome = turn.record.finish({ turnId: turn.turnId, requestId: turn.requestId }, native);
    const report = (): void => {
      this.#output.turnEnded(outcome.state !== 'interrupted');
      this.#events.turnCompleted(outcome);
      turn.begun.resolve();
      turn.ended.resolve();
    };
    // An interrupt leaves the turn's command running, so ours is reported only after that was told to stop.
    if (outcome.state === 'interrupted' && turn.requestId) void this.#endCommands().catch(ignore).then(report);
    else report();
  }

  #serverRequest(
    id: IRequestId,
    { method, params }: IServerMessage,
    turns: Pick<IProviderPrompt, 'turnId' | 'originTurnId'>,
    isOurs: boolean,
  ): void {
    const request = readRequest(method, params, (itemId: string) => this.#output.changesOf(itemId));
    const toolResult = answerToolCall(this.#agentTools, this.#threadId, method, params);
    if (request) this.prompts.receive(id, request, turns);
    else if (toolResult) void toolResult.then((result) => this.#connection.respond(id, result));
    else if (isOurs || !this.#connection.isShared) this.#connection.refuse(id);
  }

  #endCommands(): Promise<unknown> {
    return this.request('thread/backgroundTerminals/clean');
  }

  /** On a busy thread, `turn/start` would steer the other client's turn. */
  #requireIdle(): void {
    if (!this.#turn) return;
    const message = 'Another client started a turn on this Codex session first, so this was not sent.';
    throw new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { nativeRejection: true });
  }
}
