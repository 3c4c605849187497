// The page's client for the hub. It tells queries when to reload, and translates errors.

import { reloadQueries } from '../../../shared/ui/query.ts';
import { createHubApi, type IHubApi, isReadRoute } from '../../client/index.ts';
import { isHubError } from '../../contracts/errors.ts';
import type { IHubRouteName } from '../../contracts/index.ts';
import { locale } from './language.ts';
import { CHINESE_ERRORS } from './zh-CN.ts';

/** Only a session's log has a socket, so lists are polled this often while the page is visible. */
const REFRESH_MS = 5000;
/** Writes after which no list needs reloading. */
const NO_RELOAD_AFTER: IHubRouteName[] = ['append', 'pause', 'createTicket', 'previewInvitation', 'previewLink'];

/** The query topic for anything that a write, by this page or another, may have changed. */
export const LISTS_TOPIC = 'lists';
/** The query topic for when the hub has refused the page's cookie. */
export const SIGNED_OUT_TOPIC = 'signed-out';

const hub = createHubApi(location.origin);

/** Reloads every list, unless the page is hidden. */
export function refreshLists(): void {
  if (!document.hidden) reloadQueries([LISTS_TOPIC]);
}
setInterval(refreshLists, REFRESH_MS);
document.addEventListener('visibilitychange', refreshLists);

/** Calls the hub. After a write it reloads the lists, and its errors are in the page's language. */
export const api: IHubApi = async (name, fields, signal) => {
  try {
    const result = await hub(name, fields, signal);
    if (!isReadRoute(name) && !NO_RELOAD_AFTER.includes(name)) reloadQueries([LISTS_TOPIC]);
    return result;
  } catch (error) {
    if (isHubError(error, 'unauthorized')) reloadQueries([SIGNED_OUT_TOPIC]);
    if (isHubError(error) && locale() !== 'en')
      error.message = CHINESE_ERRORS[error.code].replace('{}', () => error.message);
    throw error;
  }
};
