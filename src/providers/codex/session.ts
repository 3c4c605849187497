import { z } from 'zod';
import type { IInput } from '../../contracts/actions.ts';
import type { IApprovalResponse } from '../../contracts/approvals.ts';
import { HqError } from '../../contracts/errors.ts';
import { deferred, type IDeferred, ignore } from '../../platform/async.ts';
import type { IProviderCall, IProviderSession, IProviderSessionEvents, IProviderTurn } from '../port.ts';
import { optional, optionalText } from '../wire.ts';
import type { CodexConnection, IRequestId, IServerMessage, IThreadListener } from './connection.ts';
import { ItemSchema } from './items.ts';
import { CodexLiveOutput } from './live-output.ts';
import { type ITurn, TurnRecord, TurnSchema } from './outcome.ts';
import { CodexPrompts } from './prompts.ts';
import { readRequest } from './requests.ts';

const TurnParamsSchema = z.object({ turn: TurnSchema });
const TurnListSchema = z.object({ data: z.array(TurnSchema) });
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

export class CodexSession implements IProviderSession, IThreadListener {
  readonly nativeId: string;
  readonly outlivesRuntime: boolean;
  /** Resolves when the session needs its connection no more. */
  readonly released: IDeferred<void> = deferred();
  readonly #connection: CodexConnection;
  readonly #events: IProviderSessionEvents;
  readonly #prompts: CodexPrompts;
  readonly #output: CodexLiveOutput;
  #turn: IActiveTurn | null = null;
  /** Messages kept back while a call is open whose answer says whose turn they belong to. */
  #held: IServerMessage[] | null = null;
  #loss: { error: HqError; isStopped: boolean } | undefined;
  #closing: Promise<void> | undefined;

  constructor(connection: CodexConnection, nativeId: string, events: IProviderSessionEvents) {
    this.nativeId = nativeId;
    this.outlivesRuntime = connection.isShared;
    this.#connection = connection;
    this.#events = events;
    this.#prompts = new CodexPrompts(connection, events);
    this.#output = new CodexLiveOutput(events);
    connection.listen(nativeId, this);
  }

  /** On the daemon the thread may be in a turn that began before this connection did. */
  async resume(cwd: string): Promise<void> {
    await this.#holdingMessages(async (): Promise<void> => {
      await this.#request('thread/resume', { cwd, excludeTurns: true });
      if (!this.#connection.isShared) return;
      const [last] =
        TurnListSchema.safeParse(await this.#request('thread/turns/list', { limit: 1 }).catch(ignore)).data?.data ?? [];
      if (last?.status === 'inProgress') this.#turnStarted(last);
    });
  }

  startTurn(input: IInput, { requestId }: IProviderCall): Promise<{ turnId: string }> {
    return this.#holdingMessages(async (): Promise<{ turnId: string }> => {
      // On a busy thread, `turn/start` would steer the other client's turn.
      if (this.#turn) {
        const message = 'Another client started a turn on this Codex session first, so the input was not sent.';
        throw new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { nativeRejection: true });
      }
      const reply = await this.#request('turn/start', {
        clientUserMessageId: requestId,
        input: [{ type: 'text', text: input.text }],
      });
      return { turnId: this.#track(TurnParamsSchema.parse(reply).turn.id, requestId).turnId };
    });
  }

  async interrupt(turnId: string): Promise<void> {
    const turn = this.#turn;
    if (turn?.turnId !== turnId) return;
    // Before `turn/started`, Codex finds no turn to interrupt and then runs it in full.
    await turn.begun.promise;
    if (this.#turn !== turn) return;
    await this.#request('turn/interrupt', { turnId }).catch((error: unknown): void => {
      if (this.#turn === turn) throw error;
    });
    await turn.ended.promise;
  }

  reply(promptId: string, response: IApprovalResponse): Promise<void> {
    return this.#prompts.reply(promptId, response);
  }

  async rename(name: string): Promise<void> {
    await this.#request('thread/name/set', { name });
  }

  close(): Promise<void> {
    this.#closing ??= this.#unsubscribe()
      .catch((error: unknown): void => {
        if (!this.#loss?.isStopped) throw error;
      })
      .finally(() => this.release());
    return this.#closing;
  }

  release(): void {
    this.#connection.forget(this.nativeId);
    this.released.resolve();
  }

  lost(loss: { error: HqError; isStopped: boolean }): void {
    this.#loss = loss;
    if (!this.#closing) this.#events.lost(loss);
    this.#turn?.begun.reject(loss.error);
    this.#turn?.ended.reject(loss.error);
    this.#prompts.abandon(loss.error);
    this.release();
  }

  receive(message: IServerMessage): void {
    if (this.#held) {
      this.#held.push(message);
      return;
    }
    const { id, method, params } = message;
    const { threadId, turnId = null, item, requestId } = ScopeSchema.parse(params);
    const isSubagent = threadId !== this.nativeId;
    const turn = this.#turn?.turnId === turnId ? this.#turn : null;
    const isFinished = method === 'item/completed';
    if (id !== undefined)
      this.#serverRequest(id, message, isSubagent ? null : turnId, isSubagent || Boolean(turn?.requestId));
    else if (method === 'serverRequest/resolved' && requestId !== undefined) this.#prompts.resolved(requestId);
    else if (isSubagent) {
      if (item?.type === 'fileChange') this.#output.track(item, isFinished);
    } else if (method === 'turn/started') this.#turnStarted(TurnParamsSchema.parse(params).turn);
    else if (method === 'turn/completed') this.#turnCompleted(TurnParamsSchema.parse(params).turn);
    else if (method === 'item/agentMessage/delta') this.#output.delta(params, turnId);
    else if (method === 'thread/tokenUsage/updated') turn?.record.addUsage(params);
    else if (method === 'error') this.#output.error(params, turnId);
    else if (item && (isFinished || method === 'item/started')) {
      if (isFinished) turn?.record.addItem(item);
      this.#output.item(item, turnId, isFinished);
    }
  }

  #request(method: string, params: object = {}): Promise<unknown> {
    return this.#connection.request(method, { threadId: this.nativeId, ...params });
  }

  async #holdingMessages<Value>(call: () => Promise<Value>): Promise<Value> {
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

  #turnStarted({ id }: ITurn): void {
    const { turnId, requestId, begun } = this.#track(id, null);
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

  #serverRequest(id: IRequestId, { method, params }: IServerMessage, turnId: string | null, isOurs: boolean): void {
    const request = readRequest(method, params, (itemId: string) => this.#output.changesOf(itemId));
    if (request) this.#prompts.receive(id, request, turnId);
    else if (isOurs || !this.#connection.isShared) this.#connection.refuse(id);
  }

  #endCommands(): Promise<unknown> {
    return this.#request('thread/backgroundTerminals/clean');
  }

  /** A turn that another client of the daemon drives is left as it is. */
  async #unsubscribe(): Promise<void> {
    const turn = this.#turn;
    if (!turn || turn.requestId || !this.#connection.isShared) {
      if (turn) await this.interrupt(turn.turnId);
      // A refusal means that Codex has already unloaded the thread, or has no such method.
      await this.#endCommands().catch((error: HqError): void => {
        if (!error.nativeRejection) throw error;
      });
    }
    await this.#request('thread/unsubscribe');
  }
}
