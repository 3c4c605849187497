import { ignore } from '../../shared/base/async.ts';
import type { ICore } from './feature.ts';

/** After a pass has failed, as during storage maintenance, how long until the next. */
const RETRY_MS = 5000;

/**
 * Runs a feature's own work, one pass at a time and on behalf of no client, once the controller takes requests. A pass returns
 * when the next is due, or null to wait for `wake`.
 */
export class BackgroundLoop {
  readonly #services: Pick<ICore, 'clock' | 'log' | 'registry' | 'ownRequester'>;
  readonly #name: string;
  readonly #pass: (stopping: AbortSignal) => Promise<number | null>;
  readonly #stopping = new AbortController();
  #waking = new AbortController();
  #running: Promise<void> | undefined;

  constructor(
    services: Pick<ICore, 'clock' | 'log' | 'registry' | 'ownRequester'>,
    name: string,
    pass: (stopping: AbortSignal) => Promise<number | null>,
  ) {
    this.#services = services;
    this.#name = name;
    this.#pass = pass;
  }

  /** Has a pass run now or, if one is running, after it. */
  wake(): void {
    this.#waking.abort();
    if (!this.#stopping.signal.aborted)
      this.#running ??= this.#services.registry.environments.as(undefined, () => this.#run());
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#waking.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { clock, log, ownRequester } = this.#services;
    const { signal: stopping } = this.#stopping;
    const isServing = await ownRequester.then(Boolean, ignore);
    while (isServing && !stopping.aborted) {
      this.#waking = new AbortController();
      const dueAt = await this.#pass(stopping).catch((error: unknown): number => {
        log(`${this.#name} failed`, error);
        return clock.now() + RETRY_MS;
      });
      if (dueAt !== null) await clock.until(dueAt, this.#waking.signal);
      else if (!this.#waking.signal.aborted) break;
    }
    this.#running = undefined;
  }
}
