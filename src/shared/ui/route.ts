// Routing by the address's fragment, which lets a page work wherever it is mounted.

import { signal } from '@preact/signals';

const hash = signal(location.hash);
addEventListener('hashchange', (): void => {
  hash.value = location.hash;
});

/** The link to a route, such as `#/thread/ID`. */
export function href(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join('/')}`;
}

export function go(...parts: string[]): void {
  location.hash = href(...parts);
}

/** Removes the fragment, or puts another in its place, without leaving it in the browser's history. */
export function clearHash(replacement: string = ''): void {
  history.replaceState(null, '', location.pathname + replacement);
  hash.value = location.hash;
}

/** The address's fragment, with its `#`. Reading it in a component subscribes that component. */
export function currentHash(): string {
  return hash.value;
}

/** The parts that `href` was given for the current address. Reading them in a component subscribes that component. */
export function currentRoute(): string[] {
  const parts = currentHash().slice(2).split('/');
  try {
    return parts.map(decodeURIComponent);
  } catch {
    return [''];
  }
}
