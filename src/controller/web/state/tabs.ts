import { computed, effect, signal } from '@preact/signals';
import { deferred } from '../../../shared/base/async.ts';
import { delay } from '../../../shared/base/retry.ts';
// Limits how many tabs subscribe, since a browser allows six connections to a server and each subscription holds one.
// Visible tabs subscribe, and so does the one tab that holds the notifier lock, which keeps notifications coming.

export const MAX_SUBSCRIBERS = 4;
const RETRY_MS = 1000;

const isHidden = signal(document.hidden);
const hasLock = signal(false);
const wantsSubscription = computed(() => !isHidden.value || hasLock.value);
/** Aborting this controller ends the tab's subscription, and lets another tab subscribe. */
let current = new AbortController();

document.addEventListener('visibilitychange', (): void => {
  isHidden.value = document.hidden;
});
void navigator.locks.request('hq-notifier', (): Promise<never> => {
  hasLock.value = true;
  return new Promise(() => {});
});
effect((): void => {
  if (!wantsSubscription.value) current.abort();
});

function untilSubscriptionWanted(): Promise<void> {
  const wanted = deferred();
  const stop = effect((): void => {
    if (wantsSubscription.value) wanted.resolve();
  });
  return wanted.promise.finally(stop);
}

/** Takes a slot if it is free, and holds it until `released` aborts. */
function takeSlot(slot: number, released: AbortSignal): Promise<boolean> {
  return new Promise((resolve): void => {
    void navigator.locks.request(`hq-follower ${slot}`, { ifAvailable: true }, async (lock): Promise<void> => {
      resolve(lock !== null);
      if (lock && !released.aborted) await new Promise((release) => released.addEventListener('abort', release));
    });
  });
}

/** Waits until this tab has a slot. Returns a signal that aborts when the tab gives it up. */
export async function acquireSubscriptionSlot(onCrowded: () => void): Promise<AbortSignal> {
  current.abort();
  for (;;) {
    await untilSubscriptionWanted();
    current = new AbortController();
    for (let slot = 0; slot < MAX_SUBSCRIBERS; slot++) if (await takeSlot(slot, current.signal)) return current.signal;
    onCrowded();
    await delay(RETRY_MS);
  }
}
