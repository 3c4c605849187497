import { signal } from '@preact/signals';
import { useEffect, useMemo } from 'preact/hooks';

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The state of something that a person starts, such as submitting a form. Reading it in a component subscribes that. */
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

/** Calls `tick` at this interval, or never for null. */
export function useInterval(tick: () => void, ms: number | null): void {
  useEffect(() => {
    if (ms === null) return undefined;
    const timer = setInterval(tick, ms);
    return (): void => clearInterval(timer);
  }, [tick, ms]);
}
