import type { IErrorCode } from '../../../shared/base/errors.ts';
import type { ITaskServices } from './services.ts';

/** Notifies subscribers a batch at a time, so that a large audience holds up no other work of the store. */
export class Fanout {
  /** Set when a batch failed. The messages then wait in the store until `recover` is called. */
  failure: IErrorCode | null = null;
  readonly #services: ITaskServices;
  #running: Promise<void> | undefined;
  #hasWork = false;
  #isStopped = false;

  constructor(services: ITaskServices) {
    this.#services = services;
    services.bus.listen({
      event: ({ type }): void => {
        if (type === 'message-published' && !this.failure) this.recover();
      },
    });
  }

  recover(): void {
    this.failure = null;
    this.#hasWork = true;
    if (!this.#isStopped) this.#running ??= this.#run();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#running;
  }

  async #run(): Promise<void> {
    try {
      while (this.#hasWork && !this.#isStopped) {
        this.#hasWork = false;
        const hasMore = await this.#services.store.call('fanOut', undefined);
        this.#hasWork ||= hasMore;
      }
    } catch (error) {
      this.failure = 'JG_AGENT_HQ_STORE_FAILED';
      this.#services.log('Subscribers could not be notified', error);
    }
    this.#running = undefined;
  }
}
