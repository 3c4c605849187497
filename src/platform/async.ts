export interface IDeferred<Value> {
  promise: Promise<Value>;
  resolve(value: Value): void;
  reject(error: unknown): void;
}

/** Like `Promise.withResolvers`, which Node 20 lacks. A rejection that nobody awaits is not reported as unhandled. */
export function deferred<Value = void>(): IDeferred<Value> {
  const resolvers = {} as Omit<IDeferred<Value>, 'promise'>;
  const promise = new Promise<Value>((resolve, reject) => Object.assign(resolvers, { resolve, reject }));
  promise.catch(ignore);
  return { promise, ...resolvers };
}

export function ignore(): void {}

/** Whether the promise settles, either way, within the time. */
export async function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  const outcome = deferred<boolean>();
  const timer = setTimeout(outcome.resolve, ms, false);
  promise.catch(ignore).then(() => outcome.resolve(true));
  const isSettled = await outcome.promise;
  clearTimeout(timer);
  return isSettled;
}

/** Calls `listener` when the signal aborts, or at once if it has. Returns the function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  else signal?.addEventListener('abort', listener, { once: true });
  return (): void => signal?.removeEventListener('abort', listener);
}

/**
 * Gives a generator a `return()` that works at any moment. A generator's own waits behind a pending `next()`, and
 * skips its `finally` if it was never started. `stop` must make the pending `next()` settle.
 */
export function stoppable<Value>(
  generator: AsyncGenerator<Value, void>,
  stop: () => void,
): AsyncIterableIterator<Value> & { return(): Promise<IteratorResult<Value>> } {
  const stream = {
    next: (): Promise<IteratorResult<Value>> => generator.next(),
    return: (): Promise<IteratorResult<Value>> => {
      stop();
      return generator.return();
    },
    [Symbol.asyncIterator]: (): AsyncIterableIterator<Value> => stream,
  };
  return stream;
}

/** Runs tasks one at a time for each key, in the order given. */
export class Lanes {
  readonly #tails = new Map<string, Promise<void>>();

  run<Value>(key: string, task: () => Value | Promise<Value>): Promise<Value> {
    const result = (this.#tails.get(key) ?? Promise.resolve()).then(task);
    const leave = (): void => {
      if (this.#tails.get(key) === tail) this.#tails.delete(key);
    };
    const tail = result.then(leave, leave);
    this.#tails.set(key, tail);
    return result;
  }

  /** Resolves once every lane is empty, counting tasks that were added meanwhile. */
  async drain(): Promise<void> {
    while (this.#tails.size > 0) await Promise.all(this.#tails.values());
  }
}
