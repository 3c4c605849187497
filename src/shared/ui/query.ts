// Reading from a server into a component, on TanStack Query. Its results reach components as signals.

import { type Signal, signal } from '@preact/signals';
import { QueryClient, QueryObserver, type QueryObserverResult } from '@tanstack/query-core';
import { useEffect, useMemo } from 'preact/hooks';
import { messageOf } from './hooks.ts';

export const queryClient: QueryClient = new QueryClient({
  defaultOptions: {
    queries: {
      // Nothing is kept after its component has gone: it may since have been deleted, or hidden from this user.
      gcTime: 0,
      // A failure is shown at once, with a button to try again.
      retry: false,
      // The server may be on this machine, and so reachable while the browser says that it is offline.
      networkMode: 'always',
      // Each load gives a new object, even for equal data, so that a `useEffect` can tell that the server has answered
      // again.
      structuralSharing: false,
    },
  },
});

/** The latest result of a read. Reading `value` or `error` in a component subscribes that component. */
export interface IQuery<Value> {
  /** Undefined until the first success. It stays during a reload, and after one that fails. */
  readonly value: Value | undefined;
  readonly error: string | undefined;
  reload(): void;
  /** Replaces the value without asking the server. */
  setValue(value: Value): void;
}

export interface IQueryOptions<Value> {
  /** The topics that the query depends on. `reloadQueries` reloads the query when it is given one of them. */
  topics?: readonly string[];
  /** Returning false makes the query ignore its topics while it has this value. */
  followsTopics?(value: Value | undefined): boolean;
}

/** TanStack Query refuses `undefined` as a result, so each is boxed. */
interface IBox<Value> {
  value: Value;
}

/** Tells a query that these topics have changed. */
type INotify = (changed: ReadonlySet<string>) => void;

let queryCount = 0;

/** A query that belongs to one component. No two share a result, since some loads have effects or return mutable objects. */
export class Query<Value> implements IQuery<Value> {
  readonly #observer: QueryObserver<IBox<Value>>;
  readonly #settled: Signal<Pick<IQuery<Value>, 'value' | 'error'>> = signal({ value: undefined, error: undefined });
  #isReloadDue = false;

  constructor(load: () => Promise<Value>, { topics = [], followsTopics }: IQueryOptions<Value> = {}) {
    const notify: INotify = (changed: ReadonlySet<string>): void => {
      const isAffected = topics.some((topic) => changed.has(topic));
      if (isAffected && (followsTopics?.(this.#settled.peek().value) ?? true)) this.reload();
    };
    queryCount++;
    this.#observer = new QueryObserver<IBox<Value>>(queryClient, {
      queryKey: ['component', queryCount],
      queryFn: async (): Promise<IBox<Value>> => ({ value: await load() }),
      meta: { notify },
    });
  }

  get value(): Value | undefined {
    return this.#settled.value.value;
  }

  get error(): string | undefined {
    return this.#settled.value.error;
  }

  /** Starts the first load. Returns the function that ends the query. */
  start(): () => void {
    return this.#observer.subscribe(({ isFetching, data, error }: QueryObserverResult<IBox<Value>>): void => {
      if (isFetching) return;
      this.#settled.value = { value: data?.value, error: error ? messageOf(error) : undefined };
      if (!this.#isReloadDue) return;
      this.#isReloadDue = false;
      queueMicrotask(this.reload);
    });
  }

  /**
   * During a load, this queues one more. TanStack Query would either join the running load, and so miss the change, or
   * cancel it, and so show nothing for as long as changes keep coming.
   */
  readonly reload = (): void => {
    if (this.#observer.getCurrentResult().isFetching) this.#isReloadDue = true;
    else void this.#observer.refetch();
  };

  setValue(value: Value): void {
    queryClient.setQueryData<IBox<Value>>(this.#observer.options.queryKey, { value });
  }
}

/** Reloads every query on the page that has one of these topics. */
export function reloadQueries(topics: Iterable<string>): void {
  const changed = new Set(topics);
  for (const { meta } of queryClient.getQueryCache().findAll({ type: 'active' }))
    (meta?.notify as INotify | undefined)?.(changed);
}

/** Loads when the component mounts, and starts afresh when `key` changes. `load` and `options` are read only then. */
export function useQuery<Value>(
  key: string,
  load: () => Promise<Value>,
  options?: IQueryOptions<NoInfer<Value>>,
): IQuery<Value> {
  const query = useMemo(() => new Query(load, options), [key]);
  useEffect(() => query.start(), [query]);
  return query;
}
