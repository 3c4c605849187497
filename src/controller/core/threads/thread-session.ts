import { randomUUID } from 'node:crypto';
import { awakeTimeout, deferred, type IDeferred, ignore, settlesWithin } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { NativeIdSchema } from '../../contracts/primitives.ts';
import type { IShownPresentation } from '../../contracts/threads/approvals.ts';
import type { IJsonSchema, IRules } from '../../contracts/threads/settings.ts';
import { unsupported } from '../../providers/capabilities.ts';
import { notSent, turnOver } from '../../providers/cli-errors.ts';
import type { IProviderCall, IProviderLogin, IProviderSession } from '../../providers/port.ts';
import { providerError, readWithin } from '../../providers/registry.ts';
import { sendCommand } from './delivery.ts';
import type { IEffectOf, ISessionEffect } from './ledger/effects.ts';
import type { IEvidence } from './ledger/evidence-types.ts';
import { callProvider, type ICallAnswer, type ICallContext, timedOut } from './provider-call.ts';
import type { IRuleSubject } from './rules/judge.ts';
import { findRuling } from './rules/ruling.ts';
import type { IActionServices } from './services.ts';
import { SessionDenials } from './session-denials.ts';
import { type ILaneHost, SessionLane } from './session-lane.ts';
import { type ILaunch, launchSession } from './session-launch.ts';
import { type IOpenSession, openInTime } from './session-opening.ts';
import { SessionReports } from './session-reports.ts';
import { applyInPlace, type ISessionSetup, readSessionSetup } from './session-setup.ts';
import { SessionSpending } from './session-spending.ts';
import { readyInput } from './turn-checks.ts';

const SHUTDOWN_INTERRUPT_MS = 3000;

type ISend = (native: IProviderSession, call: IProviderCall) => Promise<ICallAnswer>;

/**
 * One opening of a thread, from the agent's launch to its end. It makes each provider call once, and has the ledger
 * record the outcome, even a late one. No provider call is awaited in the thread's serial queue, so none can delay an
 * interrupt.
 */
export class ThreadSession {
  /** Resolves once the session's end has been committed. */
  readonly ended: Promise<void>;
  readonly #launch: ILaunch;
  readonly #calls: ICallContext;
  readonly #lane: SessionLane;
  readonly #reports: SessionReports;
  readonly #denials: SessionDenials;
  readonly #giveUp = new AbortController();
  readonly #endCommitted = deferred();
  /** Resolves when the provider's session has opened, or been replaced for a new setup, or has failed to. */
  #opening: Promise<void>;
  #session: IOpenSession | undefined;
  /** The latest input's turn ID, once it is acknowledged. */
  #inputTurnId: Promise<string | undefined> = Promise.resolve(undefined);
  /** By turn ID, a promise for the end of each turn that is known to be running. */
  readonly #turnEnds = new Map<string, IDeferred<void>>();
  #lastEndedTurnId: string | undefined;
  #ending: Promise<void> | undefined;
  #isDying = false;

  /** The session opens once `predecessorGone` resolves, which is when the thread's previous session has ended. */
  constructor(
    effect: IEffectOf<'open'>,
    services: IActionServices,
    host: ILaneHost,
    logins: Map<string, IProviderLogin>,
    predecessorGone: Promise<void> | undefined,
  ) {
    const { log, providerTimeoutMs: timeoutMs } = services;
    const { threadId, provider } = effect;
    const env = services.threadEnvironments.forOpening({ id: threadId, account: effect.accountName }, effect.sourceId);
    this.#lane = new SessionLane(host);
    this.#calls = { provider, timeoutMs, log, logins, record: (evidence) => this.#lane.record(evidence) };
    this.ended = this.#endCommitted.promise;
    this.#denials = new SessionDenials(services, effect, env);
    const spending = new SessionSpending(services, effect, env, (evidence) => this.#lane.commit(evidence));
    this.#reports = new SessionReports(effect, this.#denials, spending, {
      evidence: (evidence): void => {
        if (!this.#lane.report(evidence)) this.#quarantine('reported faster than could be recorded');
      },
      live: (publish): void => this.#lane.publish(publish),
      rule: (prompt, approvalId, originTurnId) =>
        findRuling(
          services,
          { ...prompt, ...this.#denials.place },
          { threadId, approvalId, originTurnId },
          this.#denials,
        ),
      turnEnded: (turnId: string): void => {
        this.#lastEndedTurnId = turnId;
        this.#turnEnds.get(turnId)?.resolve();
        this.#turnEnds.delete(turnId);
      },
      dying: (): void => {
        this.#isDying = true;
      },
      lost: (error: HqError, isStopped: boolean): void => this.#lost(error, isStopped),
      malformed: (cause: unknown): void => this.#quarantine('reported something that could not be understood', cause),
      log,
    });
    this.#launch = { effect, services, env, events: this.#reports.events, signal: this.#giveUp.signal };
    this.#opening = this.#open(predecessorGone);
  }

  get isEnding(): boolean {
    return this.#isDying || this.#ending !== undefined;
  }

  /** The provider's session, once it is open. */
  get native(): IProviderSession | undefined {
    return this.#session?.native;
  }

  /** Throws unless these rules can take effect at once, even in the middle of a turn. */
  async acceptRules(rules: IRules): Promise<void> {
    await this.#opening;
    if (!this.#session || this.isEnding) return;
    this.#session.provider.validateRules?.(rules);
    if (rules.deny?.length) await this.#denials.enforce(this.#session.native, rules.deny);
  }

  /** A pending approval's request, computed afresh from the present content of the files that it would change. */
  prompt(approvalId: string): (IRuleSubject & { presentation: IShownPresentation }) | undefined {
    const prompt = this.#reports.prompts.get(approvalId);
    return (
      prompt && {
        kind: prompt.kind,
        presentation: prompt.shown.now(),
        ...this.#denials.place,
      }
    );
  }

  /** The rule that now denies a pending request, if one does. */
  denialOf(subject: IRuleSubject): Promise<string | undefined> {
    return this.#denials.denying(subject);
  }

  /**
   * Runs a read on the provider's session, once that has opened. Returns undefined if it is not open, or if `ask` does.
   */
  async read<Value>(
    ask: (native: IProviderSession, signal: AbortSignal) => Promise<Value> | undefined,
  ): Promise<Value | undefined> {
    await this.#opening;
    const { native } = this;
    return native && !this.isEnding
      ? readWithin(this.#calls.provider, this.#calls.timeoutMs, async (signal) => ask(native, signal))
      : undefined;
  }

  /** Called for each session that a terminal has open. If it is this one, the provider's session is told. */
  noteTerminal(provider: string, nativeId: string): void {
    if (provider === this.#calls.provider && nativeId === this.native?.nativeId) this.native.sharedWithTerminal?.();
  }

  perform(effect: ISessionEffect): void {
    switch (effect.kind) {
      case 'start-turn':
        this.#startTurn(effect);
        break;
      case 'compact':
        this.#beginTurn(
          effect.actionId,
          'compaction',
          (native, call) =>
            native.compact?.(call) ?? Promise.reject(unsupported(this.#calls.provider, 'thread-compact')),
        );
        break;
      case 'steer':
        this.#steer(effect);
        break;
      case 'interrupt':
        this.#interrupt(effect);
        break;
      case 'reply':
        this.#reply(effect);
        break;
      case 'session-call':
        void this.#call(effect.actionId, (native, call) => sendCommand(this.#calls.provider, native, effect, call));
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
      const call = { requestId: randomUUID(), signal: awakeTimeout(SHUTDOWN_INTERRUPT_MS) };
      await this.#inputTurnId;
      const turnIds = new Set([...this.#turnEnds.keys(), this.#reports.runningTurnId ?? []].flat());
      await Promise.all(
        [...turnIds].map((turnId) => Promise.all([this.#endOf(turnId), this.native?.interrupt(turnId, call)])),
      );
    };
    if (!this.#ending) await settlesWithin(stopTurns(), SHUTDOWN_INTERRUPT_MS);
    await this.#close(
      'closed',
      new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller was stopped while this was under way.'),
    );
  }

  /**
   * Ends the session as far as possible, and records nothing. It is for `thread-recover`, which settled this session's
   * actions in the ledger when it was accepted.
   */
  async abandon(): Promise<void> {
    this.#lane.isOver = true;
    this.#ending ??= Promise.resolve();
    this.#endCommitted.resolve();
    await this.#stopNative();
  }

  async #open(predecessorGone: Promise<void> | undefined): Promise<void> {
    const { evidence, session } = await openInTime(this.#launch, this.#giveUp, predecessorGone, this.#denials);
    this.#session = session;
    if (session) this.#lane.report(evidence);
    else this.#ending = this.#finish(evidence);
  }

  #startTurn(effect: IEffectOf<'start-turn'>): void {
    const { services, effect: opening } = this.#launch;
    const { outputSchema = opening.request.settings.outputSchema, model, effort } = effect.input.settings ?? {};
    this.#beginTurn(effect.actionId, outputSchema, async (_native, call): Promise<ICallAnswer> => {
      if (effect.setupRevision > this.#requireOpen().setup.revision)
        await this.#takeNewSetup(call).catch((error: unknown) => Promise.reject(notSent(error)));
      const input = await readyInput({ ...this.#requireOpen(), services, opening, denials: this.#denials }, effect);
      const { turnId, isEffortDropped } = await this.#requireOpen().native.startTurn(input, call);
      return { turnId, settings: { ...(model && { model }), ...((effort || isEffortDropped) && { effort }) } };
    });
  }

  /** Gives the idle agent the thread's present variables, MCP servers and tools, before the turn of this call. */
  async #takeNewSetup(call: IProviderCall): Promise<void> {
    const { services, effect } = this.#launch;
    const before = this.#requireOpen();
    const setup = await readSessionSetup(services, effect.threadId);
    if (await applyInPlace(before.native, before.setup, setup)) {
      before.setup = setup;
      return;
    }
    this.#requireOpen();
    const reopening = this.#reopen(before, setup, call);
    this.#opening = reopening.catch(ignore);
    await reopening;
  }

  /** Replaces the provider's session with one that resumes it. If that fails, the input fails and the thread closes. */
  async #reopen({ native: old, ...prepared }: IOpenSession, setup: ISessionSetup, call: IProviderCall): Promise<void> {
    const signal = AbortSignal.any([this.#launch.signal, call.signal]);
    const launch = { ...this.#launch, signal, effect: { ...this.#launch.effect, request: setup.request } };
    const stopping = this.#stopNative();
    this.#session = undefined;
    const isStopped = await stopping;
    try {
      if (!isStopped) throw timedOut(this.#calls, 'confirm that it stopped');
      const native = await launchSession({ ...prepared, setup }, launch);
      this.#session = { ...prepared, setup, native };
      if (native.nativeId !== old.nativeId) this.#lane.report({ kind: 'replaced', nativeId: native.nativeId });
    } catch (cause) {
      const failure = notSent(providerError(this.#calls.provider, cause)).toJSON();
      this.#lane.record({ kind: 'rejected', actionId: call.requestId, failure });
      const ending = this.#finish({ kind: 'provider-lost', isStopped, failure });
      this.#ending ??= ending;
      throw cause;
    }
  }

  #beginTurn(actionId: string, expected: IJsonSchema | 'compaction' | undefined, send: ISend): void {
    this.#reports.expect(actionId, expected);
    const begin: ISend = async (native, call): Promise<ICallAnswer> => {
      const answer = await send(native, call);
      const turnId = NativeIdSchema.parse(answer?.turnId);
      this.#reports.attribute(turnId, actionId);
      void this.#endOf(turnId);
      return { turnId, settings: answer?.settings };
    };
    this.#inputTurnId = this.#call(actionId, begin).then((answer) => answer?.turnId);
  }

  #steer({ actionId, turnId, text }: IEffectOf<'steer'>): void {
    void this.#call(actionId, async (native, call): Promise<undefined> => {
      if (turnId === this.#lastEndedTurnId) throw turnOver();
      await (native.steer?.(turnId, text, call) ?? Promise.reject(unsupported(this.#calls.provider, 'steer')));
    });
  }

  #interrupt({ actionId, target }: IEffectOf<'interrupt'>): void {
    const inputTurnId = this.#inputTurnId;
    void this.#call(actionId, async (_native, call): Promise<undefined> => {
      const turnId = 'turnId' in target ? target.turnId : await inputTurnId;
      if (!turnId) return;
      // An acknowledged interrupt may still not stop the turn. If the turn outlasts the timeout, its session is ended.
      void settlesWithin(this.#endOf(turnId), this.#calls.timeoutMs).then((hasEnded: boolean): void => {
        if (!hasEnded) void this.#close('provider-lost', timedOut(this.#calls, 'stop the interrupted turn'));
      });
      // The input may have had the provider's session replaced while this waited for it.
      await this.#requireOpen().native.interrupt(turnId, call);
    });
  }

  #reply({ actionId, approvalId, response }: IEffectOf<'reply'>): void {
    const promptId = this.#reports.answered(approvalId, response);
    const reason = this.#reports.prompts.get(approvalId)?.reason;
    const reply: ISend = async (native, call): Promise<undefined> => {
      if (promptId !== null) await native.reply(promptId, response, call, reason);
    };
    void this.#call(actionId, reply, false).then(() => this.#reports.prompts.delete(approvalId));
  }

  #endOf(turnId: string): Promise<void> {
    if (turnId === this.#lastEndedTurnId || this.#lane.isOver) return Promise.resolve();
    const end = this.#turnEnds.get(turnId) ?? deferred();
    this.#turnEnds.set(turnId, end);
    return end.promise;
  }

  #requireOpen(): IOpenSession {
    if (this.#session && !this.isEnding) return this.#session;
    throw new HqError('JG_AGENT_HQ_THREAD_CLOSED', 'The session ended first, so this was not sent.', {
      nativeRejection: true,
    });
  }

  #call(actionId: string, send: ISend, hasDeadline?: boolean): Promise<ICallAnswer> {
    const sendOnceOpen = async (call: IProviderCall): Promise<ICallAnswer> => {
      if (!this.#session) await this.#opening;
      return send(this.#requireOpen().native, call);
    };
    return callProvider(this.#calls, actionId, sendOnceOpen, hasDeadline);
  }

  #lost(error: HqError, isStopped: boolean): void {
    // If a session dies while it opens, the call that is opening it fails, and reports that.
    if (!this.#session) {
      void this.#opening.then(() => this.#session && this.#lost(error, isStopped));
      return;
    }
    if (this.#ending) return;
    this.#calls.log('A session was lost', error);
    this.#ending = this.#finish({ kind: 'provider-lost', isStopped, failure: error.toJSON() });
  }

  #quarantine(problem: string, cause?: unknown): void {
    if (this.#ending) return;
    this.#calls.log(`A session ${problem}`, cause);
    void this.#close(
      'provider-lost',
      new HqError('JG_AGENT_HQ_PROVIDER_FAILED', `${this.#calls.provider} ${problem}, so its session was ended.`),
    );
  }

  #close(kind: 'closed' | 'provider-lost', error: HqError): Promise<void> {
    this.#ending ??= this.#opening.then(async (): Promise<void> => {
      const isStopped = await this.#stopNative();
      await this.#finish({
        kind,
        isStopped,
        failure: (isStopped ? error : timedOut(this.#calls, 'confirm that it stopped')).toJSON(),
      });
    });
    return this.#ending;
  }

  async #stopNative(): Promise<boolean> {
    let isStopped = false;
    const stop = async (): Promise<void> => {
      await this.native?.close();
      isStopped = true;
    };
    await settlesWithin(
      stop().catch((error: unknown) => this.#calls.log('A session did not close', error)),
      this.#calls.timeoutMs,
    );
    return isStopped;
  }

  async #finish(last: IEvidence): Promise<void> {
    await this.#lane.finish(last);
    for (const end of this.#turnEnds.values()) end.resolve();
    this.#endCommitted.resolve();
  }
}
