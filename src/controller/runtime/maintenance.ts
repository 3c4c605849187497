import { AsyncLocalStorage } from 'node:async_hooks';
import { deferred, ignore, settlesWithin } from '../../shared/base/async.ts';
import { conflict } from '../../shared/base/errors.ts';
import type { ISqliteDriver } from '../../shared/node/sqlite.ts';
import type { EventBus, IOpenStore } from '../core/index.ts';
import type { IMaintenanceOperations } from './maintenance-check.ts';

/** What a host needs in order to keep its own tables in the controller's database. */
export interface IStorageDescriptor {
  databasePath: string;
  schemaHash: string;
  /** Every table and index whose name starts with this is the controller's. */
  reservedPrefix: 'hq_';
  /** In this process, open the database with this library and no other. Two would not see each other's locks. */
  driver: ISqliteDriver;
  connectionSettings: { foreignKeys: true; busyTimeoutMs: 5000; journalMode: 'wal'; synchronous: 'full' };
}

/**
 * The work that a host does during storage maintenance. It must not call the controller, start an agent, or leave a
 * transaction open.
 */
export type IStorageMaintenanceOperation<Value> = (storage: IStorageDescriptor) => Value | Promise<Value>;

/** Gives a host the database to itself, between the controller's operations. */
export class Maintenance {
  readonly #store: IOpenStore<IMaintenanceOperations>;
  readonly #bus: EventBus;
  readonly #settleMs: number;
  readonly #work = new Set<Promise<unknown>>();
  readonly #nesting = new AsyncLocalStorage<{ isOpen: boolean }>();
  #held: Promise<void> | undefined;

  constructor(store: IOpenStore<IMaintenanceOperations>, bus: EventBus, settleMs: number) {
    this.#store = store;
    this.#bus = bus;
    this.#settleMs = settleMs;
  }

  /** While maintenance is under way, a promise of its end. Otherwise undefined. */
  get held(): Promise<void> | undefined {
    return this.#held;
  }

  requireFree(): void {
    if (this.#held && !this.#nesting.getStore()?.isOpen)
      throw conflict('The host is doing maintenance on the storage. Try again when that is over.');
  }

  /** Makes maintenance wait for this work before it begins. */
  track<Value>(work: Promise<Value>): Promise<Value> {
    const tracked: Promise<unknown> = work.catch(ignore).then(() => this.#work.delete(tracked));
    this.#work.add(tracked);
    return work;
  }

  /** Like `track`, for work that makes requests of its own. Those are let through until it ends. */
  trackWithRequests<Value>(work: () => Promise<Value>): Promise<Value> {
    const job = { isOpen: true };
    const ended = this.#nesting.run(job, work).finally((): void => {
      job.isOpen = false;
    });
    return this.track(ended);
  }

  async run<Value>(operation: () => Value | Promise<Value>): Promise<Value> {
    this.requireFree();
    if (this.#nesting.getStore()?.isOpen)
      throw conflict('A dispatcher cannot begin maintenance, which would wait for it.');
    const over = deferred();
    this.#held = over.promise;
    try {
      while (this.#work.size > 0) await Promise.all(this.#work);
      using _hold = await this.#holdWhenStill();
      return await operation();
    } finally {
      this.#held = undefined;
      over.resolve();
    }
  }

  /**
   * Pauses the store once nothing is under way. It waits for a call that a provider is about to confirm, and refuses if
   * a turn is running.
   */
  async #holdWhenStill(): Promise<Disposable> {
    const deadline = performance.now() + this.#settleMs;
    let news = deferred();
    const stopListening = this.#bus.listen({ event: () => news.resolve() });
    try {
      for (;;) {
        news = deferred();
        // The store is paused right behind the check for running work, so nothing can be committed between the two.
        const checked = this.#store.call('findMaintenanceObstacle', undefined);
        const hold = this.#store.hold();
        const obstacle = await checked.catch((error: unknown): never => {
          hold[Symbol.dispose]();
          throw error;
        });
        if (!obstacle) return hold;
        hold[Symbol.dispose]();
        if (!obstacle.isPassing || performance.now() > deadline)
          throw conflict(`Maintenance cannot begin. ${obstacle.message}`);
        await settlesWithin(news.promise, deadline - performance.now());
      }
    } finally {
      stopListening();
    }
  }
}
