// Retrying with exponential backoff, and reconnecting. Neither has a limit on attempts: an abort signal ends them.
import pRetry, { AbortError } from 'p-retry';
import { deferred, onAbort } from './async.ts';

export interface IBackoff {
  /** The wait after the first failure. It doubles with each further one. */
  firstDelayMs: number;
  /** The longest wait. By default, every wait is `firstDelayMs`. */
  maxDelayMs?: number;
  signal?: AbortSignal | undefined;
}

export interface IRetryOptions extends IBackoff {
  /** Called after each failure. Returning false rethrows the error. By default, every error is retried. */
  shouldRetry?(error: unknown): boolean;
}

/** Resolves after `ms`, or as soon as the signal aborts. */
export async function delay(ms: number, signal?: AbortSignal): Promise<void> {
  const elapsed = deferred();
  const timer = setTimeout(elapsed.resolve, ms);
  const stopListening = onAbort(signal, elapsed.resolve);
  await elapsed.promise;
  clearTimeout(timer);
  stopListening();
}

/**
 * Calls `attempt` until it succeeds. Rejects with the signal's reason once the signal has aborted.
 *
 * @example
 * const status = await retry(readStatus, { firstDelayMs: 100, maxDelayMs: 5000, signal });
 */
export function retry<Value>(attempt: () => Promise<Value>, options: IRetryOptions): Promise<Value> {
  const { firstDelayMs, maxDelayMs = firstDelayMs, signal, shouldRetry } = options;
  const classified = async (): Promise<Value> => {
    try {
      return await attempt();
    } catch (cause) {
      if (shouldRetry && !shouldRetry(cause)) throw new AbortError(cause as Error);
      // Wrapped, because p-retry gives up on most TypeErrors, whatever its own `shouldRetry` says.
      throw new Error('The attempt failed.', { cause });
    }
  };
  return pRetry(classified, { retries: Infinity, minTimeout: firstDelayMs, maxTimeout: maxDelayMs, signal });
}

/**
 * Keeps a connection open until the signal aborts, and then resolves. `connect` must reject if it could not connect,
 * which lengthens the next wait, and resolve when a working connection has ended, which resets the wait.
 */
export async function keepConnected(connect: () => Promise<void>, backoff: IBackoff): Promise<void> {
  const { firstDelayMs, signal } = backoff;
  while (!signal?.aborted) {
    try {
      await retry(connect, backoff);
    } catch (error) {
      if (!signal?.aborted) throw error;
    }
    await delay(firstDelayMs, signal);
  }
}
