import type { IDeferred } from '../../shared/base/async.ts';
import { deferred } from '../../shared/base/async.ts';
import type { HqError } from '../../shared/base/errors.ts';

/**
 * The calls to a CLI that await their answers. None times out here: the controller keeps the deadline, and still
 * records a late answer.
 */
export class PendingCalls {
  readonly #calls = new Map<string, IDeferred<unknown>>();
  #failure: HqError | undefined;

  expect(id: string): Promise<unknown> {
    if (this.#failure) return Promise.reject(this.#failure);
    const call = deferred<unknown>();
    this.#calls.set(id, call);
    return call.promise;
  }

  take(id: string): IDeferred<unknown> | undefined {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    return call;
  }

  /** Rejects the calls that wait, and every later one. */
  fail(error: HqError): void {
    this.#failure ??= error;
    for (const call of this.#calls.values()) call.reject(error);
    this.#calls.clear();
  }
}
