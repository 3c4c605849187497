import { signal } from '@preact/signals';
import { useEffect, useMemo } from 'preact/hooks';

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * The state of an operation that a person starts. Reading `isBusy` or `error` in a component subscribes that component.
 */
export interface IWork {
  readonly isBusy: boolean;
  /** Why the last run failed. */
  readonly error: string | undefined;
  /** Does nothing while an earlier run is under way, so a double click acts once. */
  run(work: () => Promise<unknown>): void;
}

function createWork(): IWork {
  const state = signal<Omit<IWork, 'run'>>({ isBusy: false, error: undefined });
  const finish = (error: string | undefined): void => {
    state.value = { isBusy: false, error };
  };
  return {
    get isBusy(): boolean {
      return state.value.isBusy;
    },
    get error(): string | undefined {
      return state.value.error;
    },
    run(work: () => Promise<unknown>): void {
      if (state.peek().isBusy) return;
      state.value = { isBusy: true, error: undefined };
      work().then(
        () => finish(undefined),
        (error: unknown) => finish(messageOf(error)),
      );
    },
  };
}

export function useWork(): IWork {
  return useMemo(createWork, []);
}

/** Calls `tick` every `ms` while the component is mounted. Null turns it off. */
export function useInterval(tick: () => void, ms: number | null): void {
  useEffect(() => {
    if (ms === null) return undefined;
    const timer = setInterval(tick, ms);
    return (): void => clearInterval(timer);
  }, [tick, ms]);
}
