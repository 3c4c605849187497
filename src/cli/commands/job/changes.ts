import type { HqClient } from '../../../controller/client/sdk/index.ts';
import { inDoubt } from '../../../controller/contracts/doubt.ts';
import type { IEventStream, IHqEvent } from '../../../controller/contracts/events/events.ts';
import { deferred, settlesWithin } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';

/** Tells a command that follows jobs when one of them has changed. */
export class JobChanges implements Disposable {
  readonly #leaving = new AbortController();
  readonly #changedIds = new Set<string>();
  #news = deferred();
  #end: unknown;

  /** It resolves once no later change can be missed. */
  static async follow(hq: HqClient, isAbout: (event: IHqEvent) => boolean): Promise<JobChanges> {
    const changes = new JobChanges();
    const events = hq.subscribe({}, changes.#leaving.signal);
    await events.next();
    void changes.#read(events, isAbout);
    return changes;
  }

  /**
   * Waits for a change, for at most this long, and gives the IDs of the jobs that have changed since the last call. It throws once the
   * controller has stopped, since a further request would start it again.
   */
  async next(waitMs: number): Promise<string[]> {
    await settlesWithin(this.#news.promise, waitMs);
    if (this.#end) throw this.#end;
    this.#news = deferred();
    const ids = [...this.#changedIds];
    this.#changedIds.clear();
    return ids;
  }

  [Symbol.dispose](): void {
    this.#leaving.abort();
  }

  async #read(events: IEventStream, isAbout: (event: IHqEvent) => boolean): Promise<void> {
    try {
      for await (const event of events) {
        if (event.type === 'job-updated' && isAbout(event)) this.#changedIds.add(event.jobId);
        if (isAbout(event) || event.type === 'subscribed') this.#news.resolve();
      }
      this.#end = inDoubt(
        new HqError('JG_AGENT_HQ_UNAVAILABLE', 'The controller has stopped. Its jobs go on when it next starts.'),
        undefined,
      );
    } catch (error) {
      this.#end = error;
    }
    this.#news.resolve();
  }
}
