import { type IQuery, useReading } from '../../../shared/ui/hooks.ts';
import type { IHubApi } from '../../client/index.ts';
import { createHubApi, isReadRoute } from '../../client/index.ts';
import { isHubError } from '../../contracts/errors.ts';
import type { IHubFields, IHubResult, IHubRouteName } from '../../contracts/index.ts';
import { locale } from './language.ts';
import { CHINESE_ERRORS } from './zh-CN.ts';

/** Only a session's log has a socket. Lists are read again this often while the page is in view. */
const REFRESH_MS = 5000;
/** Writes that change no list. */
const QUIET: IHubRouteName[] = ['append', 'pause', 'createTicket', 'previewInvitation', 'previewLink'];

const hub = createHubApi(location.origin);

/** `change`: lists may be out of date. `signed-out`: the cookie no longer holds. */
export const news: EventTarget = new EventTarget();

export function refresh(): void {
  if (!document.hidden) news.dispatchEvent(new Event('change'));
}
setInterval(refresh, REFRESH_MS);
document.addEventListener('visibilitychange', refresh);

export function listen(target: EventTarget, type: string, listener: () => void): () => void {
  target.addEventListener(type, listener);
  return (): void => target.removeEventListener(type, listener);
}

/** Its errors are in the page's language. */
export const api: IHubApi = async (name, fields, signal) => {
  try {
    const result = await hub(name, fields, signal);
    if (!isReadRoute(name) && !QUIET.includes(name)) news.dispatchEvent(new Event('change'));
    return result;
  } catch (error) {
    if (isHubError(error, 'unauthorized')) news.dispatchEvent(new Event('signed-out'));
    if (isHubError(error) && locale() !== 'en')
      error.message = CHINESE_ERRORS[error.code].replace('{}', () => error.message);
    throw error;
  }
};

/** Keeps a route's answer up to date. It is null when there is no such thing, or it is no longer the person's to see. */
export function useRead<Name extends IHubRouteName>(
  name: Name,
  fields: IHubFields<Name>,
): IQuery<IHubResult<Name> | null> {
  const load = (): Promise<IHubResult<Name> | null> =>
    api(name, fields).catch((error: unknown): null => {
      if (isHubError(error, 'not_found', 'forbidden')) return null;
      throw error;
    });
  return useReading(`${name} ${JSON.stringify(fields)}`, load, (reload) => listen(news, 'change', reload));
}

/** For what is asked only when it is first shown. */
export function useOnce<Value>(key: string, load: () => Promise<Value>): IQuery<Value> {
  return useReading(key, load, () => () => {});
}

/** A UUID. `crypto.randomUUID` is missing on a page without TLS. */
export function newKey(): string {
  const hex = [...crypto.getRandomValues(new Uint8Array(16))]
    .map((byte) => byte.toString(16).padStart(2, '0'))
    .join('');
  return hex.replace(/(.{8})(.{4}).(.{3}).(.{3})(.{12})/, '$1-$2-4$3-8$4-$5');
}

/** Whether an earlier try of the write may have been done, for all that this failure says. */
export function isUnanswered(error: unknown): boolean {
  return (
    !isHubError(error) ||
    isHubError(
      error,
      'network_error',
      'request_timeout',
      'internal_error',
      'rate_limited',
      'unavailable',
      'unauthorized',
    )
  );
}

/** Writes whose answer never came, by what they said. */
const UNANSWERED_PREFIX = 'hq-unanswered ';

/**
 * Gives a write its idempotency key. Until the hub has answered, the same write in the same `place` gets the same key,
 * after a reload too, so trying again cannot do it twice.
 */
export async function keyed<Fields, Value>(
  place: string,
  fields: Fields,
  write: (fields: Fields & { idempotency_key: string }) => Promise<Value>,
): Promise<Value> {
  const slot = UNANSWERED_PREFIX + place;
  const said = JSON.stringify({ ...fields, content_revision: undefined, challenge_token: undefined });
  const earlier: { said: string; sent: Fields & { idempotency_key: string } } | null = JSON.parse(
    sessionStorage.getItem(slot) ?? 'null',
  );
  const sent = earlier?.said === said ? earlier.sent : { ...fields, idempotency_key: newKey() };
  sessionStorage.setItem(slot, JSON.stringify({ said, sent }));
  try {
    const value = await write(sent);
    sessionStorage.removeItem(slot);
    return value;
  } catch (error) {
    if (!isUnanswered(error)) sessionStorage.removeItem(slot);
    throw error;
  }
}
