// The checks that run before any handler: the request's origin, its credential, and the route's `access`.

import type { HonoRequest } from 'hono';
import { isAllowedOrigin } from '../../shared/http/origins.ts';
import { sha256 } from '../../shared/node/hash.ts';
import { HubError, type IHubRoute } from '../contracts/index.ts';
import { findActors, type IActor, type IDb, unauthorized } from '../core/index.ts';
import type { Visitor } from './visitor.ts';

/** Throws for a request from a page of another origin. */
export function refuseForeignOrigin(origin: string | undefined, origins: readonly string[]): void {
  if (!isAllowedOrigin(origin, origins))
    throw new HubError(
      'origin_forbidden',
      `This hub accepts requests only from pages at ${origins[0]}. Its operator sets that with --public-url.`,
    );
}

/** Finds the actor of a request's bearer token or cookie. A cookie's value is refused as a token, and the reverse. */
export async function identify(db: IDb, request: HonoRequest, visitor: Visitor): Promise<IActor | undefined> {
  const bearer = request.header('authorization')?.match(/^Bearer\b(.*)/i)?.[1];
  const token = (bearer ?? visitor.sessionToken)?.trim();
  const [actor] = token ? (await findActors(db, [sha256(token)])).values() : [];
  return actor?.kind === (bearer === undefined ? 'browser' : 'native') ? actor : undefined;
}

export function needsActor({ access }: IHubRoute): boolean {
  return access !== 'public' && access !== 'visitor';
}

/** Throws unless the route accepts this kind of caller. The handler checks the caller's role. */
export function requireAccess(route: IHubRoute, request: HonoRequest, actor: IActor | undefined): void {
  if (needsActor(route) && !actor) throw unauthorized();
  if (route.access === 'browser' && actor?.kind !== 'browser')
    throw new HubError('browser_session_required', 'Only a signed-in browser can do that.');
  if (route.access === 'device' && actor?.kind !== 'native')
    throw new HubError('device_credential_required', "That needs a paired device's token.");
  const isFromPage = route.access === 'visitor' || actor?.kind === 'browser';
  if (isFromPage && route.method !== 'GET' && request.header('origin') === undefined)
    throw new HubError('csrf_origin_required', "A browser's write must have an Origin header.");
}
