import { useEffect, useMemo, useState } from 'preact/hooks';

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function useRedraw(): () => void {
  const [, setCount] = useState(0);
  return useMemo(() => (): void => setCount((count) => count + 1), []);
}

export interface IQuery<Value> {
  /** The last that was read, which stays while it is read again. */
  value: Value | undefined;
  error: string | undefined;
  reload(): void;
}

/** Reads for each `key`, and again when what `listen` watches changes. Reads never overlap, so an old answer cannot replace a newer one. */
export function useReading<Value>(
  key: string,
  load: () => Promise<Value>,
  listen: (reload: () => void) => () => void,
): IQuery<Value> {
  const redraw = useRedraw();
  const query = useMemo((): IQuery<Value> => {
    let isReading = false;
    let isStale = false;
    const run = async (): Promise<void> => {
      isStale = true;
      if (isReading) return;
      for (isReading = true; isStale; redraw()) {
        isStale = false;
        await load().then(
          (value) => Object.assign(state, { value, error: undefined }),
          (error: unknown) => Object.assign(state, { error: messageOf(error) }),
        );
      }
      isReading = false;
    };
    const state: IQuery<Value> = { value: undefined, error: undefined, reload: () => void run() };
    return state;
  }, [key]);
  useEffect(() => {
    query.reload();
    return listen(query.reload);
  }, [query]);
  return query;
}

export interface IWork {
  isBusy: boolean;
  error: string | undefined;
  /** Does nothing while earlier work is under way, so a double click acts once. */
  run(work: () => Promise<unknown>): void;
}

export function useWork(): IWork {
  const redraw = useRedraw();
  return useMemo((): IWork => {
    const change = (fields: Partial<IWork>): void => {
      Object.assign(state, fields);
      redraw();
    };
    const state: IWork = {
      isBusy: false,
      error: undefined,
      run(work: () => Promise<unknown>): void {
        if (state.isBusy) return;
        change({ isBusy: true, error: undefined });
        work().then(
          () => change({ isBusy: false }),
          (error: unknown) => change({ isBusy: false, error: messageOf(error) }),
        );
      },
    };
    return state;
  }, []);
}

/** Calls `tick` at this interval, or never for null. */
export function useInterval(tick: () => void, ms: number | null): void {
  useEffect(() => {
    if (ms === null) return undefined;
    const timer = setInterval(tick, ms);
    return (): void => clearInterval(timer);
  }, [tick, ms]);
}
