// A browser allows six connections to one server, and each subscription holds one. So the tabs on the screen subscribe,
// and of those that are not, only the one with this lock, which keeps notifications coming.

const changes = new EventTarget();
let hasLock = false;
let current = new AbortController();

function update(): void {
  if (document.hidden && !hasLock) current.abort();
  changes.dispatchEvent(new Event('change'));
}

document.addEventListener('visibilitychange', update);
void navigator.locks.request(`hq-follow ${location.pathname}`, (): Promise<never> => {
  hasLock = true;
  update();
  return new Promise(() => {});
});

/** Resolves once this tab may subscribe, with a signal that aborts when it no longer may. */
export async function whenFollowing(): Promise<AbortSignal> {
  while (document.hidden && !hasLock)
    await new Promise((resolve) => changes.addEventListener('change', resolve, { once: true }));
  current = new AbortController();
  return current.signal;
}
