import type { HonoRequest } from 'hono';
import { isAllowedOrigin } from '../../shared/http/origins.ts';
import { sha256 } from '../../shared/node/hash.ts';
import type { IHubRoute } from '../contracts/index.ts';
import { HubError } from '../contracts/index.ts';
import type { IActor, IDb } from '../core/index.ts';
import { findActors, unauthorized } from '../core/index.ts';
import type { Visitor } from './visitor.ts';

/** A program sends no Origin. A page always does, with any request that could change something. */
export function refuseForeignOrigin(origin: string | undefined, origins: readonly string[]): void {
  if (!isAllowedOrigin(origin, origins))
    throw new HubError(
      'origin_forbidden',
      `This hub answers only pages of ${origins[0]}. Its operator sets that with --public-url.`,
    );
}

/** A cookie is no good as a bearer token, and a token is no good as a cookie. */
export async function identify(db: IDb, request: HonoRequest, visitor: Visitor): Promise<IActor | undefined> {
  const bearer = request.header('authorization')?.match(/^Bearer\b(.*)/i)?.[1];
  const token = (bearer ?? visitor.sessionToken)?.trim();
  const [actor] = token ? (await findActors(db, [sha256(token)])).values() : [];
  return actor?.kind === (bearer === undefined ? 'browser' : 'native') ? actor : undefined;
}

export function needsActor({ access }: IHubRoute): boolean {
  return access !== 'public' && access !== 'visitor';
}

/** Throws unless the route is open to this kind of caller. Their role is for its handler to check. */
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
