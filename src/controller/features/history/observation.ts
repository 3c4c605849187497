import { z } from 'zod';
import { settlesWithin } from '../../../shared/base/async.ts';
import { conflict } from '../../../shared/base/errors.ts';
import { isInsideAny } from '../../../shared/node/files.ts';
import type { IJournalEvent, ILiveEvent } from '../../contracts/events/events.ts';
import { type IObservationPace, TerminalSchema } from '../../contracts/history/sessions.ts';
import { AbsolutePathSchema, NativeIdSchema } from '../../contracts/primitives.ts';
import type { ISessionUse } from '../../contracts/threads/action-declaration.ts';
import { SessionStateSchema } from '../../contracts/threads/threads.ts';
import type { IObservedSession, ISessionObserver } from '../../providers/port-history.ts';
import { knownMembers } from '../../providers/wire.ts';
import type { ISessionKey } from './records.ts';
import type { IHistoryServices } from './services.ts';

const PACE_MS: Record<IObservationPace, number> = { live: 5000, background: 30_000 };

const ReportSchema = knownMembers(
  z.object({
    nativeId: NativeIdSchema,
    workspaceRoot: AbsolutePathSchema,
    state: SessionStateSchema.catch('unknown'),
    terminal: TerminalSchema.nullable().catch(null),
  }),
);

export interface IObservationListener {
  /** Called when a terminal has the session open, or had until now. */
  shared(session: ISessionKey): void;
  /** Called when no terminal has the session any more. */
  released(session: ISessionKey): void;
  changed(session: ISessionKey): void;
}

/** Follows the sessions that other clients drive, and journals their changes of state. */
export class Observation {
  readonly #services: IHistoryServices;
  /**
   * The sessions last seen, by provider and native ID. Those of every workspace are kept, since a terminal can open one
   * of our sessions from anywhere.
   */
  readonly #seen = new Map<string, Map<string, IObservedSession>>();
  #observers = new Map<string, ISessionObserver>();
  #listener: IObservationListener | undefined;
  #timer: ReturnType<typeof setInterval> | undefined;
  #started: Promise<unknown> = Promise.resolve();
  #recorded: Promise<void> = Promise.resolve();

  constructor(services: IHistoryServices) {
    this.#services = services;
  }

  start(listener: IObservationListener): void {
    const { registry, store, bus, log } = this.#services;
    this.#listener = listener;
    this.#observers = registry.observe((provider, sessions) => this.#report(provider, sessions));
    bus.listen({ event: (event) => this.#followOwnership(event) });
    this.#schedule('background');
    // Check again each session state that the previous controller recorded. If the provider cannot be observed, its
    // sessions' states become unknown.
    const confirm = async (provider: string): Promise<void> => {
      await this.#refresh(provider, 0);
      if (!this.#seen.has(provider)) this.#report(provider, null);
    };
    this.#started = store
      .call('listObservedProviders', undefined)
      .then((providers) => Promise.all(providers.map(confirm)))
      .catch((error: unknown) => log('Observation could not start', error));
  }

  sightingOf({ provider, nativeId }: ISessionKey): IObservedSession | undefined {
    return this.#seen.get(provider)?.get(nativeId);
  }

  /** Resolves once the stored states are at most `maxAgeMs` old. */
  async catchUp(provider?: string, maxAgeMs: number = PACE_MS.live): Promise<void> {
    const providers = provider === undefined ? [...this.#observers.keys()] : [provider];
    await Promise.all([this.#started, ...providers.map((each) => this.#refresh(each, maxAgeMs))]);
    await this.#recorded;
  }

  setPace(pace: IObservationPace): Promise<void> {
    this.#schedule(pace);
    return this.catchUp(undefined, 0);
  }

  /**
   * Throws if a terminal or another client is using the session. For an input, the provider is asked afresh only if the
   * last observation showed a terminal.
   */
  async requireFree(session: ISessionKey, use: ISessionUse): Promise<void> {
    const { provider, nativeId } = session;
    if (use === 'input' && !this.sightingOf(session)?.terminal) return;
    await this.catchUp(provider, 0);
    const { terminal, state } = this.sightingOf(session) ?? {};
    if (terminal?.kind === 'background')
      throw conflict(`Session ${nativeId} is running in the background, as ${terminal.attachId}. Stop it there first.`);
    if (terminal) throw conflict(`Session ${nativeId} is open in a terminal or another program. Close it there first.`);
    if (use === 'open' && (state === 'running' || state === 'waiting'))
      throw conflict(`Session ${nativeId} is ${state} in a turn that another client started. Let it end first.`);
  }

  async close(): Promise<void> {
    const observers = [...this.#observers.values()];
    this.#listener = undefined;
    this.#observers = new Map();
    clearInterval(this.#timer);
    const closing = Promise.allSettled(observers.map(async (observer) => observer.close()));
    await settlesWithin(closing, this.#services.providerTimeoutMs);
    await this.#recorded;
  }

  #schedule(pace: IObservationPace): void {
    clearInterval(this.#timer);
    if (this.#listener) this.#timer = setInterval(() => void this.catchUp(undefined, 0), PACE_MS[pace]).unref();
  }

  async #refresh(provider: string, maxAgeMs: number): Promise<void> {
    const refresh = async (): Promise<void> => this.#observers.get(provider)?.refresh(maxAgeMs);
    await settlesWithin(refresh(), this.#services.providerTimeoutMs);
  }

  #report(provider: string, reported: IObservedSession[] | null): void {
    const listener = this.#listener;
    if (!listener) return;
    const sessions = ReportSchema.parse(reported).map((session) => ({
      ...session,
      workspaceRoot: this.#services.folders.workspaceOf(session.workspaceRoot),
    }));
    const before = this.#seen.get(provider);
    const now = new Map(sessions.map((session) => [session.nativeId, session]));
    if (reported) this.#seen.set(provider, now);
    else this.#seen.delete(provider);
    for (const { nativeId, terminal } of [...(before?.values() ?? []), ...sessions])
      if (terminal) listener.shared({ provider, nativeId });
    for (const { nativeId, terminal } of before?.values() ?? [])
      if (terminal && !now.get(nativeId)?.terminal) listener.released({ provider, nativeId });
    const changed = sessions.filter(({ nativeId, state, workspaceRoot }): boolean => {
      const last = before?.get(nativeId);
      return last?.state !== state || last.workspaceRoot !== workspaceRoot;
    });
    if (before?.size === now.size && changed.length === 0 && reported) return;
    this.#record(provider, changed);
    for (const { nativeId } of changed) listener.changed({ provider, nativeId });
  }

  #record(provider: string, sessions: IObservedSession[]): void {
    const { store, bus, allowedRoots, log } = this.#services;
    const open = this.#seen.get(provider);
    const isAllowed = ({ workspaceRoot }: IObservedSession): boolean => isInsideAny(allowedRoots, workspaceRoot);
    const openIds = open ? [...open.values()].filter(isAllowed).map(({ nativeId }) => nativeId) : null;
    this.#recorded = bus
      .committed(store.call('recordObservation', { provider, changed: sessions.filter(isAllowed), openIds }))
      .catch((error: unknown) => log('An observation could not be recorded', error));
  }

  /** Recomputes who owns a session when we open or close it. After a close, a terminal may still hold it. */
  #followOwnership(event: IJournalEvent | ILiveEvent): void {
    if (event.type !== 'session-state-changed' || event.threadId === null || !this.#listener) return;
    const { provider, nativeId, state, previousState } = event;
    const seen = this.#seen.get(provider)?.get(nativeId ?? '');
    if (seen?.terminal && state === 'closed') this.#record(provider, [seen]);
    else if (nativeId && seen && (previousState ?? 'closed') === 'closed') {
      const { store, log } = this.#services;
      store.call('forgetObserved', { provider, nativeId }).catch((error: unknown) => log('The store failed', error));
    }
  }
}
