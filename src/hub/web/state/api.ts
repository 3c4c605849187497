import { reloadQueries } from '../../../shared/ui/query.ts';
import type { IHubApi } from '../../client/index.ts';
import { createHubApi, isReadRoute } from '../../client/index.ts';
import { isHubError } from '../../contracts/errors.ts';
import type { IHubRouteName } from '../../contracts/index.ts';
import { locale } from './language.ts';
import { CHINESE_ERRORS } from './zh-CN.ts';

/** Only a session's log has a socket. Lists are read again this often while the page is in view. */
const REFRESH_MS = 5000;
/** Writes that change no list. */
const QUIET: IHubRouteName[] = ['append', 'pause', 'createTicket', 'previewInvitation', 'previewLink'];

/** The query topic for anything that a write, by this page or another, may have changed. */
export const LISTS_TOPIC = 'lists';
/** The query topic for when the hub has refused the page's cookie. */
export const SIGNED_OUT_TOPIC = 'signed-out';

const hub = createHubApi(location.origin);

export function refreshLists(): void {
  if (!document.hidden) reloadQueries([LISTS_TOPIC]);
}
setInterval(refreshLists, REFRESH_MS);
document.addEventListener('visibilitychange', refreshLists);

/** Its errors are in the page's language. */
export const api: IHubApi = async (name, fields, signal) => {
  try {
    const result = await hub(name, fields, signal);
    if (!isReadRoute(name) && !QUIET.includes(name)) reloadQueries([LISTS_TOPIC]);
    return result;
  } catch (error) {
    if (isHubError(error, 'unauthorized')) reloadQueries([SIGNED_OUT_TOPIC]);
    if (isHubError(error) && locale() !== 'en')
      error.message = CHINESE_ERRORS[error.code].replace('{}', () => error.message);
    throw error;
  }
};
