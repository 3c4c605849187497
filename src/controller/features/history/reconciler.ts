import { Lanes } from '../../../shared/base/async.ts';
import { type IEvidence, type IUnresolvedInput, toTurnResult } from '../../core/index.ts';
import type { SessionDirectory } from './directory.ts';
import type { ISessionKey } from './records.ts';

/** Resolves the receipts of uncertain inputs from the history that their CLI saved. It sends nothing to an agent. */
export class Reconciler {
  readonly #directory: SessionDirectory;
  readonly #record: (threadId: string, evidence: IEvidence) => Promise<void>;
  readonly #lanes = new Lanes();
  readonly #stopListening: () => void;

  constructor(directory: SessionDirectory, record: (threadId: string, evidence: IEvidence) => Promise<void>) {
    this.#directory = directory;
    this.#record = record;
    this.#stopListening = directory.services.bus.listen({
      event: (event): void => {
        if (event.type !== 'session-state-changed' || !event.threadId || !event.nativeId) return;
        if (event.reason === 'provider-lost' || event.previousState === 'unknown')
          void this.reconcile({ provider: event.provider, nativeId: event.nativeId });
      },
    });
  }

  /**
   * Resolves the uncertain inputs of one session, or of all. It never rejects: a receipt that cannot be resolved stays
   * as it is.
   */
  async reconcile(session?: ISessionKey): Promise<void> {
    const { store, log } = this.#directory.services;
    const inputs = await store.call('listUnresolved', session).catch(() => []);
    const resolve = (input: IUnresolvedInput): Promise<void> =>
      this.#resolve(input).catch((error: unknown) =>
        log(`Action ${input.query.inputId} could not be looked up`, error),
      );
    await Promise.all(inputs.map((input) => this.#lanes.run(input.threadId, () => resolve(input))));
  }

  /** Stops the lookups. Whatever a shutdown leaves uncertain is looked up at the next start. */
  stop(): void {
    this.#stopListening();
  }

  async #resolve(input: IUnresolvedInput): Promise<void> {
    const { threadId, provider, query, expected, wasInterrupted, isStopped } = input;
    const { store, threadEnvironments } = this.#directory.services;
    const { thread } = await store.call('lookUpSession', input);
    const trace = await threadEnvironments.asThread(thread ?? threadId, () => this.#directory.trace(input));
    // If the environment now points at another history folder, a miss there means nothing, so the input is looked up
    // again later.
    if (!trace && this.#directory.changedVariablesOf(thread).length > 0) return;
    // Believe a saved `interrupted` only if an interrupt was requested. A CLI also saves that when our crash or
    // disconnection cuts a turn off, and then the outcome is unknown.
    const ended = trace?.outcome && (trace.outcome.state !== 'interrupted' || wasInterrupted) ? trace.outcome : null;
    const outcome =
      trace && ended && !query.isSteering
        ? await toTurnResult(provider, { ...ended, turnId: trace.turnId, requestId: query.inputId }, expected)
        : null;
    const turnId = trace?.turnId ?? null;
    await this.#record(threadId, { kind: 'history-read', actionId: query.inputId, turnId, outcome, isStopped });
  }
}
