import type { RefObject } from 'preact';
import { useEffect, useMemo } from 'preact/hooks';
import { type IWork, useInterval, useRedraw } from '../../../shared/ui/hooks.ts';

const STEADY_MS = 500;
const LOOK_MS = 100;

/**
 * The same work, which refuses to start while the element has only just appeared or moved: a click then was aimed at
 * whatever was there before. When the element goes with the focus, the composer gets that.
 */
export function useSteady(element: RefObject<HTMLElement | null>, work: IWork): IWork {
  const redraw = useRedraw();
  const place = useMemo(() => {
    let top = Number.NaN;
    let movedAt = 0;
    const state = {
      isSteady: false,
      look(): void {
        const now = element.current?.offsetTop ?? 0;
        if (now !== top) [top, movedAt] = [now, performance.now()];
        const isSteady = performance.now() - movedAt >= STEADY_MS;
        if (isSteady !== state.isSteady) redraw();
        state.isSteady = isSteady;
      },
    };
    return state;
  }, []);
  useInterval(place.look, LOOK_MS);
  useEffect(
    () => (): void => {
      const isFocused = document.activeElement === document.body || element.current?.contains(document.activeElement);
      if (isFocused && matchMedia('(pointer: fine)').matches) document.querySelector('textarea')?.focus();
    },
    [],
  );
  const run: IWork['run'] = (task): void => {
    place.look();
    if (place.isSteady) work.run(task);
  };
  return { ...work, isBusy: work.isBusy || !place.isSteady, run };
}
