// Queues the actions that would open a thread past the limit of open threads. Nothing is recorded until one is
// admitted, so a caller that gives up, or a crash, leaves nothing behind.

import { deferred, type IDeferred, onAbort, settlesWithin } from '../../shared/base/async.ts';
import { isNoPlace } from '../contracts/threads/places.ts';
import { isReceiptSettled } from '../contracts/threads/receipt-state.ts';
import type { EventBus } from '../core/index.ts';

/** How long one request waits in the queue. Its caller then sends it again, and keeps its position. */
const HOLD_MS = 5000;
/**
 * How often the queue tries again unprompted. A newly opened thread may be closed to make room once it is old enough,
 * and no event announces that.
 */
const RECHECK_MS = 1000;
/**
 * How many requests may wait at once. It is well below the limit on connections, so that they cannot lock out a reply
 * or an interrupt.
 */
const MAX_HELD = 256;

interface IWaiter {
  /** Wakes the waiter's request. It is set only while one is waiting. */
  wake: IDeferred<void> | undefined;
  lastSeenAt: number;
}

export class WaitingLine {
  /** The waiters by action ID, in order of arrival. */
  readonly #waiters = new Map<string, IWaiter>();

  constructor(bus: EventBus) {
    bus.listen({
      event: (event): void => {
        if (this.#waiters.size === 0) return;
        const hasEnded = event.type === 'action-updated' && isReceiptSettled(event.receipt);
        if (hasEnded || event.type === 'session-state-changed') this.#held[0]?.wake?.resolve();
      },
    });
  }

  /**
   * Retries `submit` until there is room for another open thread. If `HOLD_MS` passes first, it throws the last
   * refusal.
   */
  async admit<Value>(actionId: string, submit: () => Promise<Value>, signal?: AbortSignal): Promise<Value> {
    const releaseAt = performance.now() + HOLD_MS;
    let waiter = this.#waiters.get(actionId);
    try {
      for (;;) {
        // The wake-up is set up before the attempt, so that room for a thread that comes free during the attempt is not
        // missed.
        const wake = deferred();
        if (waiter) waiter.wake = wake;
        try {
          const value = await submit();
          this.#waiters.delete(actionId);
          return value;
        } catch (error) {
          if (!isNoPlace(error)) this.#waiters.delete(actionId);
          if (!isNoPlace(error) || this.#held.length > MAX_HELD) throw error;
          waiter ??= this.#join(actionId, wake);
          if (!(await this.#awaitTurn(waiter, wake, releaseAt, signal))) throw error;
        }
      }
    } finally {
      if (waiter) this.#leave(waiter);
    }
  }

  get #held(): IWaiter[] {
    return [...this.#waiters.values()].filter(({ wake }) => wake);
  }

  #join(actionId: string, wake: IDeferred<void>): IWaiter {
    const waiter = { wake, lastSeenAt: performance.now() };
    for (const [id, other] of this.#waiters)
      if (!other.wake && waiter.lastSeenAt - other.lastSeenAt > HOLD_MS) this.#waiters.delete(id);
    this.#waiters.set(actionId, waiter);
    return waiter;
  }

  #leave(waiter: IWaiter): void {
    waiter.wake = undefined;
    waiter.lastSeenAt = performance.now();
    this.#held[0]?.wake?.resolve();
  }

  /** Waits until this waiter should try again. Returns false when its time is up, or its caller has gone. */
  async #awaitTurn(waiter: IWaiter, wake: IDeferred<void>, releaseAt: number, signal?: AbortSignal): Promise<boolean> {
    const stopWatching = onAbort(signal, wake.resolve);
    let isTurn = false;
    while (!isTurn && performance.now() < releaseAt)
      isTurn = (await settlesWithin(wake.promise, RECHECK_MS)) || this.#held[0] === waiter;
    stopWatching();
    return isTurn && !signal?.aborted;
  }
}
