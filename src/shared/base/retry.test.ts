import { expect, spyOn, test } from 'bun:test';
import { keepConnected, retry } from './retry.ts';

/** An attempt that throws each of the errors in turn, and then succeeds. */
function failingWith(...errors: Error[]): () => Promise<string> {
  return async (): Promise<string> => {
    const error = errors.shift();
    if (error) throw error;
    return 'done';
  };
}

test('every kind of error is retried, and the wait doubles up to its limit', async () => {
  using timers = spyOn(globalThis, 'setTimeout');
  const attempt = failingWith(new Error('a'), new TypeError('b'), new Error('c'), new Error('d'));
  expect(await retry(attempt, { firstDelayMs: 1, maxDelayMs: 3 })).toBe('done');
  expect(timers.mock.calls.map(([, ms]) => ms)).toEqual([1, 2, 3, 3]);
});

test('an error that should not be retried is thrown as it is', async () => {
  const final = new Error('refused');
  const attempt = failingWith(new Error('offline'), final);
  await expect(retry(attempt, { firstDelayMs: 1, shouldRetry: (error) => error !== final })).rejects.toBe(final);
});

test('an abort ends the wait, with its reason', async () => {
  const stop = new AbortController();
  const reason = new Error('stopped');
  const result = retry(failingWith(new Error('offline')), { firstDelayMs: 3_600_000, signal: stop.signal });
  setImmediate(() => stop.abort(reason));
  await expect(result).rejects.toBe(reason);
});

test('a connection that worked resets the wait, and an abort ends the loop quietly', async () => {
  using timers = spyOn(globalThis, 'setTimeout');
  const stop = new AbortController();
  const outcomes = ['refused', 'refused', 'refused', 'ended', 'refused', 'refused'];
  const connect = async (): Promise<void> => {
    const outcome = outcomes.shift();
    if (!outcome) stop.abort();
    if (outcome !== 'ended') throw new Error('refused');
  };
  await keepConnected(connect, { firstDelayMs: 1, maxDelayMs: 100, signal: stop.signal });
  expect(timers.mock.calls.map(([, ms]) => ms).slice(0, 6)).toEqual([1, 2, 4, 1, 1, 2]);
});
