import type { EventBus } from '../events/event-bus.ts';
import type { IEvidence } from './ledger/evidence-types.ts';

/** How many of a provider's reports may wait for the store before the session is ended as out of control. */
const MAX_BACKLOG = 4096;

export interface ILaneHost {
  bus: EventBus;
  /** Runs a task in the thread's serial queue. */
  inLane(task: () => void | Promise<void>): Promise<void>;
  /**
   * Commits a fact that the provider reported, and starts the work that follows from it. Call it only from a task of
   * `inLane`. It never rejects.
   */
  commit(evidence: IEvidence): Promise<void>;
}

/**
 * Puts one session's reports for the ledger, and its live events, in its thread's serial queue, which keeps them in the
 * order in which they happened.
 */
export class SessionLane {
  /**
   * Set once the thread no longer belongs to this session. From then on, only a late answer to a provider call is
   * recorded.
   */
  isOver = false;
  readonly #host: ILaneHost;
  #backlog = 0;
  #liveBatch: ((bus: EventBus) => void)[] | undefined;

  constructor(host: ILaneHost) {
    this.#host = host;
  }

  /**
   * Queues a fact about the thread for the ledger to record, and returns false when too many are waiting. If `evidence`
   * is a function, it is called when it reaches the front of the queue, and must not reject.
   */
  report(evidence: IEvidence | (() => Promise<IEvidence>)): boolean {
    if (this.#backlog >= MAX_BACKLOG) return false;
    this.#backlog++;
    void this.#run(async (): Promise<void> => {
      this.#backlog--;
      if (!this.isOver) await this.#host.commit(typeof evidence === 'function' ? await evidence() : evidence);
    });
    return true;
  }

  /**
   * Queues a fact about one action, such as the answer to its provider call, for the ledger. It is recorded even after
   * the session is over.
   */
  record(evidence: IEvidence): void {
    void this.#run(() => this.#host.commit(evidence));
  }

  /** Like `report`, for a fact whose commit the caller waits for. */
  commit(evidence: () => Promise<IEvidence>): Promise<void> {
    return this.#run(async (): Promise<void> => {
      if (!this.isOver) await this.#host.commit(await evidence());
    });
  }

  finish(last: IEvidence): Promise<void> {
    return this.#run(async (): Promise<void> => {
      if (this.isOver) return;
      this.isOver = true;
      await this.#host.commit(last);
    });
  }

  /** Queues a live event. Those that arrive while the thread's queue is busy are published as one batch. */
  publish(publish: (bus: EventBus) => void): void {
    if (this.#liveBatch) {
      this.#liveBatch.push(publish);
      return;
    }
    const batch = [publish];
    void this.#run((): void => {
      if (this.#liveBatch === batch) this.#liveBatch = undefined;
      if (!this.isOver) for (const each of batch) each(this.#host.bus);
    });
    this.#liveBatch = batch;
  }

  #run(task: () => void | Promise<void>): Promise<void> {
    this.#liveBatch = undefined;
    return this.#host.inLane(task);
  }
}
