import { type Signal, signal } from '@preact/signals';

const TICK_MS = 30_000;

/** The time that ages are counted from. Reading it in a component keeps them current. */
export const now: Signal<number> = signal(Date.now());
setInterval((): void => {
  now.value = Date.now();
}, TICK_MS);
