import { randomUUID } from 'node:crypto';
import type { IApprovalPresentation } from '../contracts/approvals.ts';
import { HqError } from '../contracts/errors.ts';
import { NativeIdSchema } from '../contracts/primitives.ts';
import type { EventBus } from '../events/event-bus.ts';
import { deferred, type IDeferred, ignore, settlesWithin } from '../platform/async.ts';
import type { ILog } from '../platform/log.ts';
import type { IAgentProvider, IProviderCall, IProviderSession } from '../providers/port.ts';
import { providerError } from '../providers/registry.ts';
import type { IEffect, IEffectOf } from './ledger/effects.ts';
import type { IEvidence } from './ledger/evidence.ts';
import { SessionReports } from './session-reports.ts';

/** Lifecycle reports that may wait for the store before the provider counts as out of control. */
const MAX_BACKLOG = 4096;
/** How long a provider gets to clean up after it was told to give up on opening a session. */
const ABORT_GRACE_MS = 6000;
const SHUTDOWN_INTERRUPT_MS = 3000;

export interface ISessionHost {
  bus: EventBus;
  log: ILog;
  timeoutMs: number;
  /** Runs a task in the thread's lane. */
  inLane(task: () => void | Promise<void>): Promise<void>;
  /** Commits the evidence and carries out what follows from it. Call it only in the lane. It never rejects. */
  commit(evidence: IEvidence): Promise<void>;
}

/**
 * One opening of a thread, from launch to end. It makes each provider call once, keeps its deadline, and turns whatever
 * comes of it, even late, into evidence. No provider call is awaited in the lane, so none can hold up an interrupt.
 */
export class ThreadSession {
  /** Resolves once the session's end has been committed. */
  readonly ended: Promise<void>;
  readonly #host: ISessionHost;
  readonly #providerId: string;
  readonly #reports: SessionReports;
  readonly #giveUp = new AbortController();
  readonly #endCommitted = deferred();
  #opening: Promise<void> = Promise.resolve();
  #provider: IAgentProvider | undefined;
  #native: IProviderSession | undefined;
  /** The latest input: the ID of its turn once acknowledged, or null if it was not. */
  #input: { actionId: string; turnId: Promise<string | null> } | undefined;
  /** Turns that we know to be unfinished. */
  readonly #turnEnds = new Map<string, IDeferred<void>>();
  #lastEndedTurnId: string | undefined;
  #ending: Promise<void> | undefined;
  /** Once set, only a call's own late answer is still recorded. */
  #isOver = false;
  #backlog = 0;
  #liveBatch: ((bus: EventBus) => void)[] | undefined;

  constructor(threadId: string, providerId: string, host: ISessionHost) {
    this.#host = host;
    this.#providerId = providerId;
    this.ended = this.#endCommitted.promise;
    this.#reports = new SessionReports(threadId, providerId, {
      evidence: (evidence: IEvidence): void => this.#report(evidence),
      live: (publish: (bus: EventBus) => void): void => this.#publish(publish),
      turnEnded: (turnId: string): void => {
        this.#lastEndedTurnId = turnId;
        this.#turnEnds.get(turnId)?.resolve();
        this.#turnEnds.delete(turnId);
      },
      lost: (error: HqError, isStopped: boolean): void => this.#lost(error, isStopped),
      malformed: (cause: unknown): void => this.#quarantine('reported something that could not be understood', cause),
      log: host.log,
    });
  }

  get isEnding(): boolean {
    return this.#ending !== undefined;
  }

  presentation(approvalId: string): IApprovalPresentation | null {
    return this.#reports.prompts.get(approvalId)?.presentation ?? null;
  }

  /** `prepare` gives the provider once the way is clear. */
  open(effect: IEffectOf<'open'>, prepare: () => Promise<IAgentProvider>): void {
    this.#opening = this.#open(effect, prepare);
  }

  perform(effect: Exclude<IEffect, { kind: 'open' }>): void {
    switch (effect.kind) {
      case 'start-turn':
        this.#startTurn(effect);
        break;
      case 'interrupt':
        void this.#interrupt(effect);
        break;
      case 'reply':
        this.#reply(effect);
        break;
      case 'rename':
        void this.#call(effect.actionId, async (native, call) => void (await native.rename?.(effect.name, call)));
        break;
      case 'close':
        void this.#close(
          'closed',
          new HqError('JG_AGENT_HQ_THREAD_CLOSED', 'The thread was closed before this was confirmed.'),
        );
        break;
    }
  }

  /** Gives a running turn a moment to record its interruption, and then closes. */
  async shutDown(): Promise<void> {
    this.#giveUp.abort();
    await this.#opening;
    const stopTurns = async (): Promise<void> => {
      const call = { requestId: randomUUID(), signal: AbortSignal.timeout(SHUTDOWN_INTERRUPT_MS) };
      await this.#input?.turnId;
      const turnIds = new Set([...this.#turnEnds.keys(), this.#reports.runningTurnId ?? []].flat());
      await Promise.all(
        [...turnIds].map((turnId) => Promise.all([this.#endOf(turnId), this.#native?.interrupt(turnId, call)])),
      );
    };
    if (!this.#ending) await settlesWithin(stopTurns(), SHUTDOWN_INTERRUPT_MS);
    await this.#close(
      'closed',
      new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller was stopped while this was under way.'),
    );
  }

  /** For a recovery, whose admission has already accounted for this session. Ends it as far as possible, unrecorded. */
  async abandon(): Promise<void> {
    this.#isOver = true;
    this.#ending ??= Promise.resolve();
    this.#endCommitted.resolve();
    await this.#stopNative();
  }

  async #open({ actionId, request }: IEffectOf<'open'>, prepare: () => Promise<IAgentProvider>): Promise<void> {
    const { signal } = this.#giveUp;
    const launch = async (): Promise<IProviderSession> => {
      this.#provider = await prepare();
      signal.throwIfAborted();
      const native = await this.#provider.openSession(request, this.#reports.events, { requestId: actionId, signal });
      if (
        NativeIdSchema.safeParse(native.nativeId).success &&
        (request.nativeId ?? native.nativeId) === native.nativeId
      )
        return native;
      await native.close();
      throw new HqError(
        'JG_AGENT_HQ_PROVIDER_FAILED',
        `The ${this.#providerId} provider opened a session other than the one asked for.`,
      );
    };
    const launched = launch();
    const abortion = new Promise((resolve) => signal.addEventListener('abort', resolve, { once: true }));
    const isInTime = await settlesWithin(Promise.race([launched, abortion]), this.#host.timeoutMs);
    if (!isInTime) this.#giveUp.abort();
    const whyGivenUp = isInTime
      ? new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller was stopped.')
      : this.#timedOut('open the session');
    if (!(await settlesWithin(launched, Math.min(ABORT_GRACE_MS, this.#host.timeoutMs)))) {
      launched.then((late) => late.close()).catch(ignore);
      this.#ending = this.#finish({ kind: 'provider-lost', isStopped: false, failure: whyGivenUp.toJSON() });
      return;
    }
    try {
      this.#native = await launched;
      this.#report({
        kind: 'opened',
        actionId,
        nativeId: this.#native.nativeId,
        outlivesRuntime: this.#native.outlivesRuntime === true,
      });
    } catch (error) {
      this.#host.log(`Action ${actionId} could not open a session`, error);
      const failure = signal.aborted ? whyGivenUp : providerError(this.#providerId, error);
      this.#ending = this.#finish({ kind: 'open-failed', actionId, failure: failure.toJSON() });
    }
  }

  #startTurn({ actionId, input }: IEffectOf<'start-turn'>): void {
    const turnId = this.#call(actionId, async (native, call): Promise<string> => {
      try {
        this.#provider?.validateInput?.(input);
      } catch (cause) {
        const { code, message } = providerError(this.#providerId, cause);
        throw new HqError(code, message, { cause, nativeRejection: true });
      }
      const id = NativeIdSchema.parse((await native.startTurn(input, call)).turnId);
      this.#reports.attribute(id, actionId);
      void this.#endOf(id);
      return id;
    });
    this.#input = { actionId, turnId: turnId.then((id) => id ?? null) };
  }

  async #interrupt({ actionId, target }: IEffectOf<'interrupt'>): Promise<void> {
    const input = this.#input;
    let turnId: string | null | undefined;
    await this.#call(actionId, async (native, call): Promise<undefined> => {
      turnId = 'turnId' in target ? target.turnId : await input?.turnId;
      if (!turnId) return;
      // An acknowledgement is not a stop. A turn that goes on regardless is ended with its session.
      void settlesWithin(this.#endOf(turnId), this.#host.timeoutMs).then((hasEnded: boolean): void => {
        if (!hasEnded) void this.#close('provider-lost', this.#timedOut('stop the interrupted turn'));
      });
      await native.interrupt(turnId, call);
    });
  }

  #reply({ actionId, approvalId, response }: IEffectOf<'reply'>): void {
    const { promptId = '' } = this.#reports.prompts.get(approvalId) ?? {};
    const reply = async (native: IProviderSession, call: IProviderCall): Promise<undefined> => {
      await native.reply(promptId, response, call);
    };
    void this.#call(actionId, reply, false).then(() => this.#reports.prompts.delete(approvalId));
  }

  #endOf(turnId: string): Promise<void> {
    if (turnId === this.#lastEndedTurnId || this.#isOver) return Promise.resolve();
    const end = this.#turnEnds.get(turnId) ?? deferred();
    this.#turnEnds.set(turnId, end);
    return end.promise;
  }

  /** Makes one provider call for an action and records what comes of it. Resolves to the turn ID that it gave, if any. */
  async #call(
    actionId: string,
    send: (native: IProviderSession, call: IProviderCall) => Promise<string | undefined>,
    hasDeadline: boolean = true,
  ): Promise<string | undefined> {
    const deadline = new AbortController();
    const expire = (): void => {
      this.#record({ kind: 'unconfirmed', actionId, failure: this.#timedOut('confirm the request').toJSON() });
      deadline.abort();
    };
    const timer = hasDeadline ? setTimeout(expire, this.#host.timeoutMs).unref() : undefined;
    try {
      if (!this.#native || this.#ending) {
        throw new HqError('JG_AGENT_HQ_THREAD_CLOSED', 'The session ended first, so this was not sent.', {
          nativeRejection: true,
        });
      }
      const turnId = await send(this.#native, { requestId: actionId, signal: deadline.signal });
      this.#record({ kind: 'acknowledged', actionId, turnId });
      return turnId;
    } catch (cause) {
      this.#host.log(`Action ${actionId} was not acknowledged`, cause);
      const error = providerError(this.#providerId, cause);
      this.#record({ kind: error.nativeRejection ? 'rejected' : 'unconfirmed', actionId, failure: error.toJSON() });
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }

  #timedOut(task: string): HqError {
    return new HqError(
      'JG_AGENT_HQ_PROVIDER_FAILED',
      `${this.#providerId} did not ${task} within ${this.#host.timeoutMs / 1000} seconds.`,
    );
  }

  #lost(error: HqError, isStopped: boolean): void {
    // A session that dies while it opens is reported by that call's failure.
    if (!this.#native) {
      void this.#opening.then(() => this.#native && this.#lost(error, isStopped));
      return;
    }
    if (this.#ending) return;
    this.#host.log('A session was lost', error);
    this.#ending = this.#finish({ kind: 'provider-lost', isStopped, failure: error.toJSON() });
  }

  #quarantine(problem: string, cause?: unknown): void {
    if (this.#ending) return;
    this.#host.log(`A session ${problem}`, cause);
    void this.#close(
      'provider-lost',
      new HqError('JG_AGENT_HQ_PROVIDER_FAILED', `${this.#providerId} ${problem}, so its session was ended.`),
    );
  }

  #close(kind: 'closed' | 'provider-lost', error: HqError): Promise<void> {
    this.#ending ??= this.#opening.then(async (): Promise<void> => {
      const isStopped = await this.#stopNative();
      await this.#finish({
        kind,
        isStopped,
        failure: (isStopped ? error : this.#timedOut('confirm that it stopped')).toJSON(),
      });
    });
    return this.#ending;
  }

  async #stopNative(): Promise<boolean> {
    let isStopped = false;
    const stop = async (): Promise<void> => {
      await this.#native?.close();
      isStopped = true;
    };
    const stopping = stop().catch((error: unknown) => this.#host.log('A session did not close', error));
    await settlesWithin(stopping, this.#host.timeoutMs);
    return isStopped;
  }

  async #finish(last: IEvidence): Promise<void> {
    this.#liveBatch = undefined;
    await this.#host.inLane(async (): Promise<void> => {
      if (this.#isOver) return;
      this.#isOver = true;
      await this.#host.commit(last);
    });
    for (const end of this.#turnEnds.values()) end.resolve();
    this.#endCommitted.resolve();
  }

  /** Evidence about the thread, which counts only while this session is the thread's. */
  #report(evidence: IEvidence): void {
    if (this.#backlog >= MAX_BACKLOG) {
      this.#quarantine('reported faster than could be recorded');
      return;
    }
    this.#backlog++;
    this.#liveBatch = undefined;
    void this.#host.inLane(async (): Promise<void> => {
      this.#backlog--;
      if (!this.#isOver) await this.#host.commit(evidence);
    });
  }

  /** Evidence about one action, which counts whenever it comes. */
  #record(evidence: IEvidence): void {
    this.#liveBatch = undefined;
    void this.#host.inLane(() => this.#host.commit(evidence));
  }

  /** Live events that arrive while the lane is busy share one place in it. */
  #publish(publish: (bus: EventBus) => void): void {
    if (this.#liveBatch) {
      this.#liveBatch.push(publish);
      return;
    }
    const batch = [publish];
    this.#liveBatch = batch;
    void this.#host.inLane((): void => {
      if (this.#liveBatch === batch) this.#liveBatch = undefined;
      if (!this.#isOver) for (const each of batch) each(this.#host.bus);
    });
  }
}
