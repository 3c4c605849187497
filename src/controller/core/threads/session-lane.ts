import type { EventBus } from '../events/event-bus.ts';
import type { IEvidence } from './ledger/evidence-types.ts';

/** Lifecycle reports that may wait for the store before the provider counts as out of control. */
const MAX_BACKLOG = 4096;

export interface ILaneHost {
  bus: EventBus;
  /** Runs a task in the thread's lane. */
  inLane(task: () => void | Promise<void>): Promise<void>;
  /** Commits the evidence and carries out what follows from it. Call it only in the lane. It never rejects. */
  commit(evidence: IEvidence): Promise<void>;
}

/** One session's use of its thread's lane, which keeps its evidence and its live events in the order they happened. */
export class SessionLane {
  /** Once set, the thread is no longer this session's, and only a call's own late answer still counts. */
  isOver = false;
  readonly #host: ILaneHost;
  #backlog = 0;
  #liveBatch: ((bus: EventBus) => void)[] | undefined;

  constructor(host: ILaneHost) {
    this.#host = host;
  }

  /** Evidence about the thread. A function is called in the lane, and must not reject. Gives false when too much waits. */
  report(evidence: IEvidence | (() => Promise<IEvidence>)): boolean {
    if (this.#backlog >= MAX_BACKLOG) return false;
    this.#backlog++;
    void this.#run(async (): Promise<void> => {
      this.#backlog--;
      if (!this.isOver) await this.#host.commit(typeof evidence === 'function' ? await evidence() : evidence);
    });
    return true;
  }

  /** Evidence about one action, which counts whenever it comes. */
  record(evidence: IEvidence): void {
    void this.#run(() => this.#host.commit(evidence));
  }

  finish(last: IEvidence): Promise<void> {
    return this.#run(async (): Promise<void> => {
      if (this.isOver) return;
      this.isOver = true;
      await this.#host.commit(last);
    });
  }

  /** Live events that arrive while the lane is busy share one place in it. */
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
