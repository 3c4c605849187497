import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import type { IPageFiles } from '../../shared/http/pages/build.ts';
import { addPageRoutes, servePage } from '../../shared/http/pages/files.ts';
import { securityHeaders } from '../../shared/http/pages/headers.ts';
import { jsonResponse } from '../../shared/http/replies.ts';
import {
  HUB_LIMITS,
  HubError,
  type IHubFeatureName,
  type IHubRoute,
  notFound,
  ROUTES_BY_FEATURE,
  successStatus,
} from '../contracts/index.ts';
import type { IActor, IHub } from '../core/index.ts';
import { CHALLENGE_ORIGIN } from '../features/accounts/index.ts';
import { errorResponse, toHubError } from './errors.ts';
import { FEATURES } from './features.ts';
import { identify, needsActor, refuseForeignOrigin, requireAccess } from './guards.ts';
import { readInput } from './input.ts';
import { addressOf, type INetworkOptions } from './network.ts';
import { Visitor } from './visitor.ts';

/** The page's files, which `build.ts` embeds. Undefined when Bun runs the sources. */
declare const HQ_HUB_PAGE: IPageFiles | undefined;

/** Sign-in routes that the protocol has dropped. They answer with 410. */
const RETIRED = ['bootstrap', 'browser-sessions', 'invitations/claim', 'remembered-accounts/*'];

interface IEnv {
  Bindings: HttpBindings;
  Variables: { actor: IActor | undefined; visitor: Visitor };
}

/** A handler whose types the server no longer needs: `IFeature` has already checked them against its route. */
type IUntypedHandler = (call: never) => Promise<unknown>;

/** Registers a route. Its caller is authenticated and rate-limited before its body is read. */
function addRoute(
  app: Hono<IEnv>,
  hub: IHub,
  network: INetworkOptions,
  route: IHubRoute,
  handler: IUntypedHandler,
): void {
  const { method, path, bodyBytes = HUB_LIMITS.bodyBytes } = route;
  const status = successStatus(route);
  const admit = async (context: Context<IEnv>, next: () => Promise<void>): Promise<void> => {
    const visitor = new Visitor(
      context,
      addressOf(context.env.incoming, network.clientIpHeader),
      hub.url.startsWith('https:'),
    );
    const actor = needsActor(route) ? await identify(hub.store.db, context.req, visitor) : undefined;
    if (path.startsWith('/v1/')) network.rateLimit.charge(actor?.user_id ?? visitor.address);
    requireAccess(route, context.req, actor);
    context.set('actor', actor);
    context.set('visitor', visitor);
    await next();
  };
  const tooLarge = (): Response =>
    errorResponse(new HubError('payload_too_large', `This route takes at most ${bodyBytes} bytes.`));
  app.on(
    method,
    path,
    admit,
    bodyLimit({ maxSize: bodyBytes, onError: tooLarge }),
    async (context: Context<IEnv>): Promise<Response> => {
      const { actor, visitor } = context.var;
      // A health probe may add a query of its own, which must not be refused.
      const input = path.startsWith('/health/') ? {} : await readInput(context.req, route);
      let ending: AbortSignal | undefined;
      const signal = (): AbortSignal => {
        ending ??= AbortSignal.any([context.req.raw.signal, network.stopping]);
        return ending;
      };
      const data = await handler({ hub, actor, input, visitor, signal } as never);
      const response = status === 204 ? new Response(null, { status }) : jsonResponse({ data }, status);
      for (const cookie of visitor.cookies) response.headers.append('set-cookie', cookie);
      return response;
    },
  );
}

/** Creates the HTTP application: every feature's routes, and the page. */
export function createApp(hub: IHub, network: INetworkOptions): Hono<IEnv> {
  const app = new Hono<IEnv>();
  const headers = Object.entries(securityHeaders(hub.challenge && CHALLENGE_ORIGIN));
  const pageFile = servePage('hub', typeof HQ_HUB_PAGE === 'undefined' ? undefined : HQ_HUB_PAGE);
  app.onError(async (thrown: unknown): Promise<Response> => {
    if (thrown instanceof HubError || (await hub.store.isReachable()))
      return errorResponse(toHubError(thrown, hub.log));
    return errorResponse(
      new HubError('unavailable', 'The database is unreachable. Retry, with the same idempotency key.'),
    );
  });
  app.notFound(({ req }) => errorResponse(notFound(`${req.method} route`)));
  app.use(async (context, next): Promise<void> => {
    await next();
    for (const [name, value] of headers) context.res.headers.set(name, value);
  });
  app.use('/v1/*', async ({ req }, next): Promise<void> => {
    // A request for an image or a link on another site has no Origin, but the browser marks it as cross-site.
    refuseForeignOrigin(
      req.header('origin') ?? (req.header('sec-fetch-site') === 'cross-site' ? 'null' : undefined),
      network.origins,
    );
    await next();
  });
  for (const feature of Object.keys(FEATURES) as IHubFeatureName[]) {
    const handlers: Record<string, IUntypedHandler> = FEATURES[feature].handlers;
    for (const [name, route] of Object.entries<IHubRoute>(ROUTES_BY_FEATURE[feature]))
      addRoute(app, hub, network, route, handlers[name] as IUntypedHandler);
  }
  for (const path of RETIRED)
    app.all(`/v1/${path}`, () =>
      errorResponse(new HubError('account_flow_retired', 'Sign in with an email address and a password.')),
    );
  // Browsers keep the fragment across a redirect, so an invitation link still works.
  app.get('/', (context) => context.redirect('/app/'));
  addPageRoutes(app, '/app', pageFile);
  return app;
}
