import { useSignal } from '@preact/signals';
import type { RefObject } from 'preact';
import { useEffect, useMemo } from 'preact/hooks';
import { type IWork, useInterval } from '../../../shared/ui/hooks.ts';

/** How long an element must have stayed in one place before it takes a click. */
const SETTLE_MS = 500;
const CHECK_MS = 100;

/**
 * Wraps `work` so that it refuses to start while the element has only just appeared or moved, since a click at that
 * moment was aimed at whatever was there before. If the element is removed while it has the focus, the composer gets it.
 */
export function useClickGuard(element: RefObject<HTMLElement | null>, work: IWork): IWork {
  const isSettled = useSignal(false);
  const checkPosition = useMemo(() => {
    let lastTop = Number.NaN;
    let movedAt = 0;
    return (): void => {
      const top = element.current?.offsetTop ?? 0;
      if (top !== lastTop) movedAt = performance.now();
      lastTop = top;
      isSettled.value = performance.now() - movedAt >= SETTLE_MS;
    };
  }, []);
  useInterval(checkPosition, CHECK_MS);
  useEffect(
    () => (): void => {
      const isFocused = document.activeElement === document.body || element.current?.contains(document.activeElement);
      if (isFocused && matchMedia('(pointer: fine)').matches) document.querySelector('textarea')?.focus();
    },
    [],
  );
  const run: IWork['run'] = (task): void => {
    checkPosition();
    if (isSettled.value) work.run(task);
  };
  return { isBusy: work.isBusy || !isSettled.value, error: work.error, run };
}
