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

/**
 * An `AwakeTimer` waits in a series of short timeouts, called slices. This is the longest slice, and so about the
 * shortest machine sleep that it always notices.
 */
const SLICE_MS = 500;
/**
 * If one of an `AwakeTimer`'s short timeouts fires this much too late, the machine is taken to have slept during it.
 */
const LATE_MS = 250;

/**
 * A timer for deadlines, which counts only the time that this process is awake. No clock leaves out both a laptop's
 * sleep and a SIGSTOP, so it waits in short slices and does not count one that ends late. `Infinity` never expires.
 *
 * @example
 * const deadline = new AwakeTimer(30_000, () => socket.destroy());
 * await response.finally(() => deadline.clear());
 */
export class AwakeTimer {
  readonly #onExpiry: () => void;
  #handle: ReturnType<typeof setTimeout> | undefined;
  /** The time that was left when the present one of the timer's short timeouts began. */
  #leftMs: number;
  #sliceMs = 0;
  #sliceStart = 0;
  #wasLate = false;
  #keepsProcessAlive = true;

  constructor(ms: number, onExpiry: () => void = ignore) {
    this.#leftMs = Math.max(0, ms);
    this.#onExpiry = onExpiry;
    if (ms !== Number.POSITIVE_INFINITY) this.#beginSlice();
  }

  get remainingMs(): number {
    // A wait that ends late is normally taken for machine sleep, but the second in a row counts as time awake.
    // Otherwise a timer would never expire where all timers run late, as in a hidden tab.
    const lateMs = this.#wasLate ? this.#sliceMs : 0;
    return Math.max(0, this.#leftMs - (this.#isLate ? lateMs : performance.now() - this.#sliceStart));
  }

  get #isLate(): boolean {
    return performance.now() - this.#sliceStart > this.#sliceMs + LATE_MS;
  }

  clear(): void {
    clearTimeout(this.#handle);
  }

  /** Lets the process exit while the timer is pending. */
  unref(): this {
    this.#keepsProcessAlive = false;
    // A browser's handle is a number.
    (this.#handle as { unref?(): void } | undefined)?.unref?.();
    return this;
  }

  #beginSlice(): void {
    this.#sliceMs = Math.min(Math.ceil(this.#leftMs), SLICE_MS);
    this.#sliceStart = performance.now();
    this.#handle = setTimeout(() => this.#endSlice(), this.#sliceMs);
    if (!this.#keepsProcessAlive) this.unref();
  }

  #endSlice(): void {
    this.#leftMs = this.remainingMs;
    this.#wasLate = this.#isLate;
    if (this.#leftMs > 0) this.#beginSlice();
    else this.#onExpiry();
  }
}

/** Like `AbortSignal.timeout`, except that time during which the machine sleeps does not count. */
export function awakeTimeout(ms: number): AbortSignal {
  const controller = new AbortController();
  new AwakeTimer(ms, () => controller.abort(new DOMException('The operation timed out.', 'TimeoutError'))).unref();
  return controller.signal;
}

/** Whether the promise settles, either way, within the time. Time during which the machine sleeps does not count. */
export async function settlesWithin(promise: Promise<unknown>, ms: number): Promise<boolean> {
  const outcome = deferred<boolean>();
  const timer = new AwakeTimer(ms, () => outcome.resolve(false));
  promise.catch(ignore).then(() => outcome.resolve(true));
  const isSettled = await outcome.promise;
  timer.clear();
  return isSettled;
}

/** Calls `listener` when the signal aborts, or at once if it has. Returns the function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  else signal?.addEventListener('abort', listener, { once: true });
  return (): void => signal?.removeEventListener('abort', listener);
}

/**
 * Gives a generator a `return()` that works at any moment. A generator's built-in one waits behind a pending `next()`,
 * and skips its `finally` if it was never started. `stop` must make the pending `next()` settle.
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

/** A serial queue for each key: tasks with the same key run one at a time, in the order given. */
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

  /** Resolves once the queue of every key is empty, counting tasks that were added meanwhile. */
  async drain(): Promise<void> {
    while (this.#tails.size > 0) await Promise.all(this.#tails.values());
  }
}
