import { ignore, Lanes } from '../../../shared/base/async.ts';
import { conflict, HqError } from '../../../shared/base/errors.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import type { IAction, IActionCommand } from '../../contracts/threads/actions.ts';
import type { IApproval } from '../../contracts/threads/approvals.ts';
import type { IActionReceipt } from '../../contracts/threads/receipts.ts';
import { unsupported } from '../../providers/capabilities.ts';
import { notSent } from '../../providers/cli-errors.ts';
import type { IProviderCall, IProviderLogin } from '../../providers/port.ts';
import type { IJournalled } from '../events/journal.ts';
import { digestCommand, fingerprintInput } from './digest.ts';
import type { IAdmitted, IAdmitting } from './ledger/admission.ts';
import type { IApprovalRecord } from './ledger/approvals.ts';
import type { IEffect, IEffectOf } from './ledger/effects.ts';
import type { IEvidence } from './ledger/evidence-types.ts';
import { Preparation } from './preparation.ts';
import { callProvider, type ICallAnswer } from './provider-call.ts';
import { exactRules } from './rules/judge.ts';
import type { IActionServices, ISubmission } from './services.ts';
import { ThreadSession } from './thread-session.ts';

type IAdmit = (admitting: IAdmitting) => Promise<IJournalled<IAdmitted>>;

function isPlainText(command: IActionCommand): boolean {
  return 'input' in command && command.input.kind === 'text' && !command.input.files;
}

function endsInput(evidence: IEvidence): boolean {
  if (evidence.kind === 'turn-completed') return evidence.actionId !== null;
  return (evidence.kind === 'closed' || evidence.kind === 'provider-lost') && evidence.isStopped;
}

/**
 * Carries out actions: it checks one, commits it, and only then calls the provider. Each thread has a lane (a serial
 * queue) that orders its commands and its provider's reports.
 */
export class Dispatcher {
  /** The open sessions, by thread ID. */
  readonly sessions: Map<string, ThreadSession> = new Map();
  /** The sign-ins that wait for a person, by action ID. */
  readonly logins: Map<string, IProviderLogin> = new Map();
  readonly #services: IActionServices;
  readonly #preparation: Preparation;
  readonly #lanes = new Lanes();
  /**
   * A serial queue for each thread, which keeps its commands in order of arrival during their slow checks. It is
   * separate from the queue for the thread's commits, so that those checks delay no commit.
   */
  readonly #arrivals = new Lanes();
  #state: 'running' | 'stopping' | 'stopped' = 'running';

  constructor(services: IActionServices) {
    this.#services = services;
    this.#preparation = new Preparation(services, this.sessions);
  }

  /**
   * Checks and records an action, and starts the work that it asks for, such as a provider call. A feature whose own
   * records must change in the same commit passes its own `admit`.
   */
  submit(
    action: ISubmission,
    admit: IAdmit = (admitting) => this.#services.store.call('admit', admitting),
  ): Promise<IActionReceipt> {
    const { command } = action;
    // An interrupt or a reply skips the queue of arrivals, so that it never waits behind the slow checks of other
    // commands.
    if (command.kind === 'interrupt' || command.kind === 'reply') return this.#submit(action, command.threadId, admit);
    const key = 'threadId' in command ? command.threadId : 'workspaceRoot' in command ? action.id : command.provider;
    return this.#arrivals.run(key, () => this.#submit(action, key, admit));
  }

  /**
   * Runs a store operation in a serial queue, such as a thread's, and then makes the provider calls and file changes
   * that the operation returns as `effects`. It is refused while the controller is stopping.
   */
  transact<Value extends { effects: IEffect[] }>(
    lane: string,
    commit: () => Promise<IJournalled<Value>>,
  ): Promise<Value> {
    return this.#lanes.run(lane, async (): Promise<Value> => {
      if (this.#state !== 'running')
        throw new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller is stopping.');
      const value = await this.#services.bus.committed(commit());
      this.#perform(value.effects);
      return value;
    });
  }

  present(approval: IApprovalRecord): IApproval {
    const session = approval.state === 'pending' ? this.sessions.get(approval.threadId) : undefined;
    const subject = session?.prompt(approval.id);
    return {
      ...approval,
      presentation: subject ? { ...subject.presentation, alwaysRules: exactRules(subject) } : null,
    };
  }

  /**
   * Commits a fact about a thread that did not come from its open session, such as one read from saved history. It runs
   * in the thread's serial queue, in order with the session's own reports.
   */
  record(threadId: string, evidence: IEvidence): Promise<void> {
    return this.#lanes.run(threadId, () => this.#commit(threadId, evidence));
  }

  /** Refuses new actions, interrupts every running turn, and closes every session. */
  async shutDown(): Promise<void> {
    const { store, bus, log } = this.#services;
    const commit = (name: 'pauseAllQueues' | 'endRun'): Promise<void> =>
      bus.committed(store.call(name, undefined)).catch((error: unknown) => log(`${name} failed`, error));
    this.#state = 'stopping';
    await this.#lanes.drain();
    await commit('pauseAllQueues');
    await this.#lanes.drain();
    await Promise.all([...this.sessions.values()].map((session) => session.shutDown()));
    await this.#lanes.drain();
    this.#state = 'stopped';
    await commit('endRun');
  }

  async #submit(action: ISubmission, lane: string, admit: IAdmit): Promise<IActionReceipt> {
    const { store, hooks } = this.#services;
    const intent = { ...action.command, plan: action.plan };
    const identity = { id: action.id, digest: digestCommand(store.actionKey, intent) };
    const finding = store.call('findRepeat', identity);
    // The checks of plain text change nothing and cost little, so their read shares a trip to the store with that one.
    const early = isPlainText(action.command) ? this.#preparation.prepare(action) : undefined;
    early?.catch(ignore);
    const repeat = await finding;
    if (repeat) return repeat;
    this.#checkFences(action);
    const command = await (early ?? this.#preparation.prepare(action));
    const clearances = {};
    for (const gate of hooks().gates)
      Object.assign(clearances, await gate.prepare?.({ ...action, ...identity }, command));
    const text = 'input' in command ? command.input.text : command.kind === 'steer' ? command.text : undefined;
    const fingerprint = text === undefined ? undefined : fingerprintInput(store.actionKey, sha256(text));
    return (await this.transact(lane, () => admit({ ...identity, command, fingerprint, clearances }))).receipt;
  }

  #checkFences({ runtimeEpoch, ledgerId }: IAction): void {
    if (runtimeEpoch !== undefined && runtimeEpoch !== this.#services.runtimeEpoch) {
      throw conflict(
        'The runtimeEpoch belongs to an earlier controller, and this action is new. Read status for the current one.',
      );
    }
    if (ledgerId !== undefined && ledgerId !== this.#services.store.ledgerId) {
      throw conflict(
        'The state root was replaced since this action was first sent, so it may already have run. Check, then use a new ID.',
      );
    }
  }

  #perform(effects: IEffect[]): void {
    for (const effect of effects) {
      if (effect.kind === 'open') this.#open(effect);
      else if (effect.kind === 'provider-call') this.#callProvider(effect);
      else if (effect.kind === 'files-call') this.#changeFiles(effect);
      else this.sessions.get(effect.threadId)?.perform(effect);
    }
  }

  #open(effect: IEffectOf<'open'>): void {
    const { threadId } = effect;
    const host = {
      bus: this.#services.bus,
      inLane: (task: () => void | Promise<void>): Promise<void> => this.#lanes.run(threadId, task),
      commit: (evidence: IEvidence): Promise<void> => this.#commit(threadId, evidence),
    };
    const session = new ThreadSession(
      effect,
      this.#services,
      host,
      this.logins,
      this.sessions.get(threadId)?.abandon(),
    );
    this.sessions.set(threadId, session);
    void session.ended.then((): void => {
      if (this.sessions.get(threadId) === session) this.sessions.delete(threadId);
    });
  }

  #callProvider({ threadId, actionId, provider: id, request, account }: IEffectOf<'provider-call'>): void {
    const { registry, log, providerTimeoutMs: timeoutMs } = this.#services;
    const record = (evidence: IEvidence): void =>
      void this.#lanes.run(threadId ?? id, () => this.#commit(threadId, evidence));
    const missing = (): Promise<never> => Promise.reject(unsupported(id, request.kind));
    const send = async (call: IProviderCall): Promise<ICallAnswer> => {
      const provider = await registry.get(id).catch((error: unknown) => Promise.reject(notSent(error)));
      if (request.kind === 'account-login') return { login: await (provider.login?.(call) ?? missing()) };
      if (request.kind === 'set-archived')
        await (provider.setArchived?.(request.nativeId, request.isArchived, call) ?? missing());
      else if (request.kind === 'account-login-cancel') await this.logins.get(request.loginActionId)?.cancel?.();
      else await (provider.logout?.(call) ?? missing());
      return { controlState: 'applied' };
    };
    const context = { provider: id, timeoutMs, log, logins: this.logins, record };
    void this.#services.threadEnvironments.asThread({ id: threadId ?? '', account }, () =>
      callProvider(context, actionId, send),
    );
  }

  /**
   * Carries out an action on a thread's worktree, or undoes a turn's file changes. The work has no deadline, and runs in a
   * serial queue of its own, which a shutdown waits for.
   */
  #changeFiles(effect: IEffectOf<'files-call'>): void {
    const { log, providerTimeoutMs: timeoutMs } = this.#services;
    const { files } = this.#services.hooks();
    const { threadId, actionId } = effect;
    const record = (evidence: IEvidence): void => void this.record(threadId, evidence);
    const send = (): Promise<ICallAnswer> => files.perform(effect).then(() => ({ controlState: 'applied' }));
    void this.#lanes.run(`files ${actionId}`, () =>
      callProvider({ provider: 'git', timeoutMs, log, logins: this.logins, record }, actionId, send, false),
    );
  }

  async #commit(threadId: string | null, evidence: IEvidence): Promise<void> {
    if (this.#state === 'stopped') return;
    const { store, bus, onFatal } = this.#services;
    const { gates, files } = this.#services.hooks();
    if (threadId && endsInput(evidence)) await files.afterTurn(threadId);
    if (threadId && evidence.kind === 'turn-completed')
      for (const gate of gates) await gate.beforeNextInput?.(threadId);
    try {
      this.#perform(await bus.committed(store.call('recordEvidence', { threadId, evidence })));
    } catch (error) {
      onFatal(error);
    }
  }
}
