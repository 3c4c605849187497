import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { printableJson } from '../../shared/base/text.ts';
import type { IPageFiles } from '../../shared/http/pages/build.ts';
import { servePage } from '../../shared/http/pages/files.ts';
import { securityHeaders } from '../../shared/http/pages/headers.ts';
import type { ILog } from '../../shared/node/log.ts';
import { HubError, notFound } from '../contracts/errors.ts';
import { HUB_ROUTES, type IHubRouteName, splitRoute } from '../contracts/routes.ts';
import type { IActor } from '../core/authentication/credentials.ts';
import type { IHub } from '../core/call.ts';
import { CHALLENGE_ORIGIN } from '../features/accounts/challenge.ts';
import { HANDLERS } from './features.ts';
import { identify, needsActor, refuseForeignOrigin, requireAccess } from './guards.ts';
import { readInput } from './input.ts';
import type { RateLimit } from './rate-limit.ts';
import { addressOf, Visitor } from './visitor.ts';

/** Set by `build.ts`. */
declare const HQ_HUB_PAGE: IPageFiles | undefined;

/** Ways in that the protocol once had, and now answers with 410. */
const RETIRED = ['bootstrap', 'browser-sessions', 'invitations/claim', 'remembered-accounts/*'];

/** How the hub meets the network. */
export interface IEdge {
  /** Those whose pages may call it, its own first. */
  origins: readonly string[];
  clientIpHeader: string | undefined;
  rateLimit: RateLimit;
  /** Aborts when it stops. */
  stopping: AbortSignal;
}

interface IEnv {
  Bindings: HttpBindings;
  Variables: { actor: IActor | undefined; visitor: Visitor };
}

export function toHubError(thrown: unknown, log: ILog): HubError {
  if (thrown instanceof HubError) return thrown;
  log('A request failed', thrown);
  return new HubError('internal_error', 'The hub failed, and its log has the cause. A write may have been accepted.');
}

function json(value: unknown, status: number): Response {
  return new Response(`${printableJson(value)}\n`, { status, headers: { 'content-type': 'application/json' } });
}

function failure(error: HubError): Response {
  const response = json({ error }, error.status);
  const wait = (error.details as { retry_after_seconds?: number } | undefined)?.retry_after_seconds;
  if (wait !== undefined) response.headers.set('retry-after', String(wait));
  return response;
}

function addRoute(app: Hono<IEnv>, hub: IHub, edge: IEdge, name: IHubRouteName): void {
  const route = HUB_ROUTES[name];
  const { method, path } = splitRoute(route);
  const admit = async (context: Context<IEnv>, next: () => Promise<void>): Promise<void> => {
    const visitor = new Visitor(
      context,
      addressOf(context.env.incoming, edge.clientIpHeader),
      hub.url.startsWith('https:'),
    );
    const actor = needsActor(route) ? await identify(hub.store.db, context.req, visitor) : undefined;
    if (path.startsWith('/v1/')) edge.rateLimit.charge(actor?.user_id ?? visitor.address);
    requireAccess(route, context.req, actor);
    context.set('actor', actor);
    context.set('visitor', visitor);
    await next();
  };
  const tooLarge = (): Response =>
    failure(new HubError('payload_too_large', `This route takes at most ${route.bodyBytes} bytes.`));
  app.on(
    method,
    path,
    admit,
    bodyLimit({ maxSize: route.bodyBytes, onError: tooLarge }),
    async (context: Context<IEnv>): Promise<Response> => {
      const { actor, visitor } = context.var;
      // A probe may add a query of its own.
      const input = path.startsWith('/health/') ? {} : await readInput(context.req, name);
      let ending: AbortSignal | undefined;
      const signal = (): AbortSignal => (ending ??= AbortSignal.any([context.req.raw.signal, edge.stopping]));
      const data = await HANDLERS[name]({ hub, actor, input, visitor, signal } as never);
      const response = route.status === 204 ? new Response(null, { status: 204 }) : json({ data }, route.status);
      for (const cookie of visitor.cookies) response.headers.append('set-cookie', cookie);
      return response;
    },
  );
}

/** The HTTP API and the page. */
export function createApp(hub: IHub, edge: IEdge): Hono<IEnv> {
  const app = new Hono<IEnv>();
  const headers = Object.entries(securityHeaders(hub.challenge && CHALLENGE_ORIGIN));
  const pageFile = servePage('hub', typeof HQ_HUB_PAGE === 'undefined' ? undefined : HQ_HUB_PAGE);
  app.onError(async (thrown: unknown): Promise<Response> => {
    if (thrown instanceof HubError || (await hub.store.isAnswering())) return failure(toHubError(thrown, hub.log));
    return failure(new HubError('unavailable', 'The database does not answer. Repeat a write with the same key.'));
  });
  app.notFound(({ req }) => failure(notFound(`${req.method} route`)));
  app.use(async (context, next): Promise<void> => {
    await next();
    for (const [name, value] of headers) context.res.headers.set(name, value);
  });
  app.use('/v1/*', async ({ req }, next): Promise<void> => {
    // Another site's image or link has no Origin.
    refuseForeignOrigin(
      req.header('origin') ?? (req.header('sec-fetch-site') === 'cross-site' ? 'null' : undefined),
      edge.origins,
    );
    await next();
  });
  for (const name of Object.keys(HUB_ROUTES)) addRoute(app, hub, edge, name as IHubRouteName);
  for (const path of RETIRED)
    app.all(`/v1/${path}`, () =>
      failure(new HubError('account_flow_retired', 'Sign in with an email address and a password.')),
    );
  // A browser carries the fragment, and so an invitation, across a redirect.
  for (const path of ['/', '/app']) app.get(path, (context) => context.redirect('/app/'));
  app.get('/app/', async (context) => (await pageFile('index.html')) ?? context.notFound());
  app.get('/app/:name', async (context) => (await pageFile(context.req.param('name'))) ?? context.notFound());
  return app;
}
