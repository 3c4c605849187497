// The page key, which a page sends along with its cookie. Browsers send a cookie to every port of a host, but keep
// storage separate for each port.

import { clearHash } from '../../../shared/ui/route.ts';
import { PAGE_KEY_FRAGMENT, PAGE_KEY_HEADER } from '../../contracts/page-key.ts';

const STORAGE_KEY = 'hq-page-key';

/** Moves the key that a sign-in link brought from the address to storage. */
export function keepPageKey(): void {
  if (!location.hash.startsWith(PAGE_KEY_FRAGMENT)) return;
  localStorage.setItem(STORAGE_KEY, location.hash.slice(PAGE_KEY_FRAGMENT.length));
  clearHash();
}

/** The header with the page key. It is empty in a host application that has its own authentication. */
export function pageKeyHeaders(): Record<string, string> {
  const key = localStorage.getItem(STORAGE_KEY);
  return key ? { [PAGE_KEY_HEADER]: key } : {};
}
