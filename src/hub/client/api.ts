import { deferred, onAbort } from '../../shared/base/async.ts';
import { HubError, type IHubErrorBody } from '../contracts/errors.ts';
import type { IHubEndpoints, IHubFields, IHubResult, IHubRouteName } from '../contracts/index.ts';
import { listEndpoints } from '../contracts/routes.ts' with { type: 'macro' };

const TIMEOUT_MS = 45_000;

/** `listEndpoints` is a Bun macro: it runs when this file is compiled, so the routes' schemas stay out of the page. */
const ENDPOINTS: IHubEndpoints = listEndpoints();

/** Whether a route is a GET, and so changes nothing. */
export function isReadRoute(name: IHubRouteName): boolean {
  return ENDPOINTS[name].method === 'GET';
}

/**
 * Calls a route once, without retrying. After a `request_timeout` or a `network_error`, a write may have been accepted.
 */
export type IHubApi = <Name extends IHubRouteName>(
  name: Name,
  fields: IHubFields<Name>,
  signal?: AbortSignal,
) => Promise<IHubResult<Name>>;

/** Sends a request, and returns the response's `data` or throws its `error`. */
async function exchange(url: string, init: RequestInit): Promise<unknown> {
  const response = await fetch(url, init);
  if (response.status === 204) return undefined;
  const { data, error } = ((await response.json().catch(() => null)) ?? {}) as {
    data?: unknown;
    error?: IHubErrorBody;
  };
  if (response.ok && data !== undefined) return data;
  if (error?.code) throw new HubError(error.code, error.message, { details: error.details, status: response.status });
  throw new HubError(
    'network_error',
    `${new URL(url).origin} answered with status ${response.status}, but not in a hub's format. Check the URL.`,
  );
}

/**
 * Where `fetch` puts the system's error code: on the error in Bun, and on its `cause` in Node. A browser gives none.
 */
interface IFetchFailure {
  code?: unknown;
  cause?: { code?: unknown };
}

function unreachable(origin: string, { code, cause }: IFetchFailure): HubError {
  const why = cause?.code ?? code;
  return new HubError(
    'network_error',
    `The hub at ${origin} cannot be reached${typeof why === 'string' ? ` (${why})` : ''}.`,
  );
}

/** Creates a client for the hub at `origin`. Without a device token, requests rely on the browser's cookie. */
export function createHubApi(origin: string, token?: string): IHubApi {
  return async <Name extends IHubRouteName>(
    name: Name,
    fields: IHubFields<Name>,
    signal?: AbortSignal,
  ): Promise<IHubResult<Name>> => {
    const { method, path } = ENDPOINTS[name];
    const rest = new Map(Object.entries(fields).filter(([, value]) => value !== undefined) as [string, string][]);
    const address = path.replace(/:(\w+)/g, (_: string, param: string): string => {
      const id = encodeURIComponent(rest.get(param) ?? '');
      rest.delete(param);
      return id;
    });
    const isRead = isReadRoute(name);
    const transport = new AbortController();
    const answer = deferred<unknown>();
    const timer = setTimeout(
      () => answer.reject(new HubError('request_timeout', 'The hub did not answer in time.')),
      TIMEOUT_MS,
    );
    const stopListening = onAbort(signal, () => answer.reject(signal?.reason));
    exchange(`${origin}${address}${isRead && rest.size > 0 ? `?${new URLSearchParams([...rest])}` : ''}`, {
      method,
      headers: {
        ...(!isRead && { 'content-type': 'application/json' }),
        ...(token && { authorization: `Bearer ${token}` }),
      },
      body: isRead ? null : JSON.stringify(Object.fromEntries(rest)),
      redirect: 'manual',
      signal: transport.signal,
    }).then(answer.resolve, (error: unknown) =>
      answer.reject(error instanceof HubError ? error : unreachable(origin, error as IFetchFailure)),
    );
    try {
      return (await answer.promise) as IHubResult<Name>;
    } catch (error) {
      transport.abort();
      throw error;
    } finally {
      clearTimeout(timer);
      stopListening();
    }
  };
}
