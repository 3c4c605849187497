import { randomUUID } from 'node:crypto';
import { awakeTimeout, deferred, type IDeferred, ignore, onAbort, settlesWithin } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { NativeIdSchema } from '../../contracts/primitives.ts';
import type { IShownPresentation } from '../../contracts/threads/approvals.ts';
import type { IJsonSchema, IRules } from '../../contracts/threads/settings.ts';
import { NativeLineageSchema } from '../../contracts/threads/threads.ts';
import { unsupported } from '../../providers/capabilities.ts';
import { notSent, turnOver } from '../../providers/cli-errors.ts';
import type { IAgentProvider, IProviderCall, IProviderLogin, IProviderSession } from '../../providers/port.ts';
import { providerError, readWithin } from '../../providers/registry.ts';
import { fileScopeOf } from './attachments.ts';
import { loadInput, sendCommand } from './delivery.ts';
import type { IEffectOf, ISessionEffect } from './ledger/effects.ts';
import type { IEvidence } from './ledger/evidence-types.ts';
import { callProvider, type ICallAnswer, type ICallContext, timedOut } from './provider-call.ts';
import type { IRuleSubject } from './rules/judge.ts';
import { findRuling } from './rules/ruling.ts';
import type { IActionServices } from './services.ts';
import { SessionDenials } from './session-denials.ts';
import { type ILaneHost, SessionLane } from './session-lane.ts';
import { launchSession, prepareLaunch, withLastWords } from './session-launch.ts';
import { SessionReports } from './session-reports.ts';

/** How long a provider gets to clean up after it was told to give up on opening a session. */
const ABORT_GRACE_MS = 6000;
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
  readonly #services: IActionServices;
  readonly #effect: IEffectOf<'open'>;
  readonly #env: IEnvironment;
  readonly #calls: ICallContext;
  readonly #lane: SessionLane;
  readonly #reports: SessionReports;
  readonly #denials: SessionDenials;
  readonly #giveUp = new AbortController();
  readonly #endCommitted = deferred();
  readonly #opening: Promise<void>;
  #provider!: IAgentProvider;
  #native: IProviderSession | undefined;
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
    this.#services = services;
    this.#effect = effect;
    this.#env = services.threadEnvironments.forOpening(threadId, effect.sourceId);
    this.#lane = new SessionLane(host);
    this.#calls = { provider, timeoutMs, log, logins, record: (evidence) => this.#lane.record(evidence) };
    this.ended = this.#endCommitted.promise;
    this.#denials = new SessionDenials(services, effect, this.#env);
    this.#reports = new SessionReports(effect, this.#denials, {
      evidence: (evidence): void => {
        if (!this.#lane.report(evidence)) this.#quarantine('reported faster than could be recorded');
      },
      live: (publish): void => this.#lane.publish(publish),
      rule: (prompt, approvalId, originTurnId) =>
        findRuling(services, { ...prompt, ...this.#denials.place }, { threadId, approvalId, originTurnId }),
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
    this.#opening = this.#open(predecessorGone);
  }

  get isEnding(): boolean {
    return this.#isDying || this.#ending !== undefined;
  }

  /** The provider's session, once it is open. */
  get native(): IProviderSession | undefined {
    return this.#native;
  }

  /** Throws unless these rules can take effect at once, even in the middle of a turn. */
  async acceptRules(rules: IRules): Promise<void> {
    await this.#opening;
    if (!this.#native || this.isEnding) return;
    this.#provider.validateRules?.(rules);
    if (rules.deny?.length) await this.#denials.enforce(this.#native, rules.deny);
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
    const native = this.#native;
    return native && !this.isEnding
      ? readWithin(this.#calls.provider, this.#calls.timeoutMs, async (signal) => ask(native, signal))
      : undefined;
  }

  /** Called for each session that a terminal has open. If it is this one, the provider's session is told. */
  noteTerminal(provider: string, nativeId: string): void {
    if (provider === this.#calls.provider && nativeId === this.#native?.nativeId) this.#native.sharedWithTerminal?.();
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
        [...turnIds].map((turnId) => Promise.all([this.#endOf(turnId), this.#native?.interrupt(turnId, call)])),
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
    const { actionId, request, place } = this.#effect;
    const { threadEnvironments } = this.#services;
    const { files } = this.#services.hooks();
    const { provider, timeoutMs, log } = this.#calls;
    const { signal } = this.#giveUp;
    const isNew = request.nativeId === null;
    const launch = {
      effect: this.#effect,
      services: this.#services,
      env: this.#env,
      events: this.#reports.events,
      signal,
    };
    const prepared = prepareLaunch(launch).then((ready: IAgentProvider): void => {
      this.#provider = ready;
    });
    await prepared.catch(ignore);
    const launched = Promise.all([prepared, predecessorGone]).then(() => launchSession(this.#provider, launch));
    const abortion = new Promise<void>((resolve) => onAbort(signal, resolve));
    const isInTime = await settlesWithin(Promise.race([launched, abortion]), timeoutMs);
    if (!isInTime) this.#giveUp.abort();
    const whyGivenUp = isInTime
      ? new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller was stopped.')
      : timedOut(this.#calls, 'open the session');
    if (!(await settlesWithin(launched, Math.min(ABORT_GRACE_MS, timeoutMs)))) {
      launched.then((late) => late.close()).catch(ignore);
      this.#ending = this.#finish({ kind: 'provider-lost', isStopped: false, failure: whyGivenUp.toJSON() });
      return;
    }
    try {
      this.#native = await launched;
      const { nativeId, outlivesRuntime = false, hasAgentTools } = this.#native;
      const lineage = NativeLineageSchema.safeParse(this.#native.lineage).data ?? null;
      const account = threadEnvironments.marksOf(provider, this.#env, this.#native.accountVariables);
      const facts = { nativeId, outlivesRuntime, hasAgentTools, lineage, account, settings: request.settings };
      this.#lane.report({ kind: 'opened', actionId, ...facts });
    } catch (error) {
      log(`Action ${actionId} could not open a session`, error);
      if (isNew) await files.discard(place);
      const failure = signal.aborted
        ? withLastWords(whyGivenUp, isInTime ? undefined : error)
        : threadEnvironments.explainFailure(provider, this.#effect.account, this.#env, providerError(provider, error));
      this.#ending = this.#finish({ kind: 'open-failed', actionId, failure: failure.toJSON() });
    }
  }

  #startTurn({ threadId, actionId, input }: IEffectOf<'start-turn'>): void {
    const { attachmentRoots } = this.#services;
    const { access, gates, files } = this.#services.hooks();
    const {
      place,
      request: { settings },
    } = this.#effect;
    const { outputSchema = settings.outputSchema, model, effort } = input.settings ?? {};
    this.#beginTurn(actionId, outputSchema, async (native, call): Promise<ICallAnswer> => {
      await this.#denials
        .enforce(native)
        .then(() => files.beforeTurn(place, actionId))
        .catch((error: unknown) => Promise.reject(notSent(error)));
      const loaded = await loadInput(
        fileScopeOf(attachmentRoots, place),
        this.#provider,
        input,
        outputSchema ? { outputSchema } : {},
      );
      const session = { provider: this.#calls.provider, nativeId: native.nativeId };
      await access
        .requireFree(session, 'input')
        .then(async (): Promise<void> => {
          for (const gate of gates) await gate.beforeDelivery?.(threadId, actionId);
        })
        .catch((error: unknown) => Promise.reject(notSent(error)));
      this.#requireOpen();
      const { turnId, isEffortDropped } = await native.startTurn(loaded, call);
      return { turnId, settings: { ...(model && { model }), ...((effort || isEffortDropped) && { effort }) } };
    });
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
    void this.#call(actionId, async (native, call): Promise<undefined> => {
      const turnId = 'turnId' in target ? target.turnId : await inputTurnId;
      if (!turnId) return;
      // An acknowledged interrupt may still not stop the turn. If the turn outlasts the timeout, its session is ended.
      void settlesWithin(this.#endOf(turnId), this.#calls.timeoutMs).then((hasEnded: boolean): void => {
        if (!hasEnded) void this.#close('provider-lost', timedOut(this.#calls, 'stop the interrupted turn'));
      });
      await native.interrupt(turnId, call);
    });
  }

  #reply({ actionId, approvalId, response }: IEffectOf<'reply'>): void {
    const promptId = this.#reports.answered(approvalId, response);
    const reply: ISend = async (native, call): Promise<undefined> => {
      if (promptId !== null) await native.reply(promptId, response, call);
    };
    void this.#call(actionId, reply, false).then(() => this.#reports.prompts.delete(approvalId));
  }

  #endOf(turnId: string): Promise<void> {
    if (turnId === this.#lastEndedTurnId || this.#lane.isOver) return Promise.resolve();
    const end = this.#turnEnds.get(turnId) ?? deferred();
    this.#turnEnds.set(turnId, end);
    return end.promise;
  }

  #requireOpen(): IProviderSession {
    if (this.#native && !this.isEnding) return this.#native;
    throw new HqError('JG_AGENT_HQ_THREAD_CLOSED', 'The session ended first, so this was not sent.', {
      nativeRejection: true,
    });
  }

  #call(actionId: string, send: ISend, hasDeadline?: boolean): Promise<ICallAnswer> {
    return callProvider(this.#calls, actionId, async (call) => send(this.#requireOpen(), call), hasDeadline);
  }

  #lost(error: HqError, isStopped: boolean): void {
    // If a session dies while it opens, the call that is opening it fails, and reports that.
    if (!this.#native) {
      void this.#opening.then(() => this.#native && this.#lost(error, isStopped));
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
      await this.#native?.close();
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
