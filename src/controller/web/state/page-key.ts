// The page key, which a page sends along with its cookie. Browsers send a cookie to every port of a host, but keep
// storage separate for each port.

import { clearHash } from '../../../shared/ui/route.ts';
import { PAIRING_FRAGMENT } from '../../contracts/inbox/page.ts';
import { PAGE_KEY_FRAGMENT, PAGE_KEY_HEADER } from '../../contracts/page-key.ts';

const STORAGE_KEY = 'hq-page-key';

export function savePageKey(key: string): void {
  localStorage.setItem(STORAGE_KEY, key);
}

/** Takes the secret that a link has brought out of the address. It stores a sign-in's key, and returns a pairing's code. */
export function takeSecretFromAddress(): string | undefined {
  const { hash } = location;
  if (hash.startsWith(PAIRING_FRAGMENT)) {
    clearHash();
    return hash.slice(PAIRING_FRAGMENT.length);
  }
  if (!hash.startsWith(PAGE_KEY_FRAGMENT)) return undefined;
  const [key = '', ...route] = hash.slice(PAGE_KEY_FRAGMENT.length).split('/');
  savePageKey(key);
  clearHash(route.length > 0 ? `#/${route.join('/')}` : '');
  return undefined;
}

/** The header with the page key. It is empty in a host application that has its own authentication. */
export function pageKeyHeaders(): Record<string, string> {
  const key = localStorage.getItem(STORAGE_KEY);
  return key ? { [PAGE_KEY_HEADER]: key } : {};
}
