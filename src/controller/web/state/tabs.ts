// A browser allows six connections to one server, and each subscription holds one. So only a few tabs subscribe: those
// on the screen and, of the others, the one with the lock, which keeps notifications coming.

export const MAX_FOLLOWERS = 4;
const RETRY_MS = 1000;

const changes = new EventTarget();
let hasLock = false;
let current = new AbortController();

function update(): void {
  if (document.hidden && !hasLock) current.abort();
  changes.dispatchEvent(new Event('change'));
}

document.addEventListener('visibilitychange', update);
void navigator.locks.request('hq-notifier', (): Promise<never> => {
  hasLock = true;
  update();
  return new Promise(() => {});
});

/** Holds the place, if it is free, until the signal aborts. */
function takePlace(place: number, signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve): void => {
    void navigator.locks.request(`hq-follower ${place}`, { ifAvailable: true }, async (lock): Promise<void> => {
      resolve(lock !== null);
      if (lock && !signal.aborted) await new Promise((release) => signal.addEventListener('abort', release));
    });
  });
}

/** Resolves once this tab may subscribe, with a signal that aborts when it no longer may. */
export async function whenFollowing(onCrowded: () => void): Promise<AbortSignal> {
  for (current.abort(); ; await new Promise((resolve) => setTimeout(resolve, RETRY_MS))) {
    while (document.hidden && !hasLock)
      await new Promise((resolve) => changes.addEventListener('change', resolve, { once: true }));
    current = new AbortController();
    for (let place = 0; place < MAX_FOLLOWERS; place++)
      if (await takePlace(place, current.signal)) return current.signal;
    onCrowded();
  }
}
