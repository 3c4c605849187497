import { Lanes } from '../../../shared/base/async.ts';
import { type IEvidence, type IUnresolvedInput, toTurnResult } from '../../core/index.ts';
import type { SessionDirectory } from './directory.ts';
import type { ISessionKey } from './records.ts';

/** Resolves the receipts of inputs that we lost sight of, from what their CLI saved. It only reads. */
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

  /** For one session, or for all. It never rejects: a receipt that cannot be resolved stays as it is. */
  async reconcile(session?: ISessionKey): Promise<void> {
    const { store, log } = this.#directory.services;
    const inputs = await store.call('listUnresolved', session).catch(() => []);
    const resolve = (input: IUnresolvedInput): Promise<void> =>
      this.#resolve(input).catch((error: unknown) =>
        log(`Action ${input.query.inputId} could not be looked up`, error),
      );
    await Promise.all(inputs.map((input) => this.#lanes.run(input.threadId, () => resolve(input))));
  }

  /** What a shutdown leaves in doubt is looked up by the next start. */
  stop(): void {
    this.#stopListening();
  }

  async #resolve(input: IUnresolvedInput): Promise<void> {
    const { threadId, provider, query, expected, wasInterrupted, isStopped } = input;
    const { store, threadEnvironments } = this.#directory.services;
    const trace = await threadEnvironments.asThread(threadId, () => this.#directory.trace(input));
    // Not finding it in another folder than its own says nothing, so it is looked up again later.
    const { thread } = await store.call('lookUpSession', input);
    if (!trace && this.#directory.changedVariablesOf(thread).length > 0) return;
    // A turn that was cut off by the loss itself did not end, whatever marker the CLI left as it went down.
    const ended = trace?.outcome && (trace.outcome.state !== 'interrupted' || wasInterrupted) ? trace.outcome : null;
    const outcome =
      trace && ended && !query.isSteering
        ? await toTurnResult(provider, { ...ended, turnId: trace.turnId, requestId: query.inputId }, expected)
        : null;
    const turnId = trace?.turnId ?? null;
    await this.#record(threadId, { kind: 'history-read', actionId: query.inputId, turnId, outcome, isStopped });
  }
}
