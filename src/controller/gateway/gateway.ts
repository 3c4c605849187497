import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { z } from 'zod';
import { onAbort } from '../../shared/base/async.ts';
import { HqError } from '../../shared/base/errors.ts';
import { parseInput } from '../../shared/base/parse.ts';
import { requestTooLarge } from '../../shared/base/request-bounds.ts';
import { isOwnHostAndOrigin } from '../../shared/http/origins.ts';
import type { IPageFiles } from '../../shared/http/pages/build.ts';
import { addPageRoutes, type IPageServer, servePage } from '../../shared/http/pages/files.ts';
import { jsonResponse } from '../../shared/http/replies.ts';
import type { IHqRequest, IHqRequestKind, IRequester } from '../contracts/commands.ts';
import { inDoubt } from '../contracts/doubt.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { IRunResult } from '../contracts/run/run.ts';
import { type IFrame, streamTo, subscriptionFrames, toServerSentEvents } from './event-stream.ts';
import { asOperator, HTTP_KINDS } from './exposure.ts';
import { openApiDocument } from './openapi/document.ts';
import { pageFrames, singleProjectSource } from './page-stream.ts';
import {
  denied,
  failure,
  readFields,
  requireOwnPage,
  SECURITY_HEADERS,
  STREAM_HEADERS,
  unauthenticated,
} from './replies.ts';
import { parseRunRequest, runFrames, startRun, wantsStream } from './run.ts';
import { withThreadIds } from './thread-names.ts';

/** The dashboard's files, which `build.ts` embeds. Undefined when Bun runs the sources. */
declare const HQ_DASHBOARD_PAGE: IPageFiles | undefined;

export const pageFile: IPageServer = servePage(
  'dashboard',
  typeof HQ_DASHBOARD_PAGE === 'undefined' ? undefined : HQ_DASHBOARD_PAGE,
);

/**
 * The options of `createHqGateway`.
 *
 * @example
 * const options: IHqGatewayOptions = {
 *   hq: await connect(),
 *   origins: ['https://tools.example.com'],
 *   basePath: '/agents',
 *   authenticate: async (request) => (await signedInUser(request))?.name ?? null,
 * };
 */
export interface IHqGatewayOptions {
  /** What `createAgentHq` or `connect` returned. */
  hq: { request: IRequester };
  /**
   * Returns the name of whoever sent a request, or null to refuse it. That name owns their tasks and signs their plan
   * decisions. It is called again, at most once a second, before an open stream gets an event, and before a run
   * gives its outcome. Anyone who is let in can run any command through an agent, as the controller's user.
   */
  authenticate(request: Request): string | null | Promise<string | null>;
  /**
   * The origins at which browsers reach the gateway, such as `https://hq.example.com`. Any other Host or Origin is
   * refused.
   */
  origins: readonly string[];
  /** The path at which the gateway is mounted, such as `/agents`. The default is the root. */
  basePath?: string | undefined;
}

const OptionsSchema = z.object({
  authenticate: z.custom((value: unknown) => typeof value === 'function', 'Expected a function'),
  origins: z.array(z.url({ protocol: /^https?$/ })).min(1),
  basePath: z
    .string()
    .regex(/^(\/[\w.~-]+)*\/?$/, 'Expected a path such as /agents')
    .optional(),
});

/**
 * Builds a `subscribe` request. A cursor that is not a number is passed on, so that the controller's error names it.
 */
function readSubscription({ req }: Context): Record<string, unknown> {
  const after = req.header('last-event-id')?.trim() || req.query('afterSequence');
  return {
    ...req.query(),
    ...(after && { afterSequence: /^\d+$/.test(after) ? Number(after) : after }),
    kind: 'subscribe',
  };
}

/**
 * Creates a fetch handler that serves the HTTP API and the dashboard from a server of your own.
 *
 * @example
 * const gateway = createHqGateway({ hq, origins: ['https://hq.example.com'], authenticate: (request) => userOf(request) });
 * Bun.serve({ fetch: gateway, idleTimeout: 0 });
 */
export function createHqGateway(options: IHqGatewayOptions): (request: Request) => Promise<Response> {
  parseInput(OptionsSchema, options, 'gateway options');
  const { hq, authenticate } = options;
  const origins = options.origins.map((each) => new URL(each).origin);
  const basePath = options.basePath?.replace(/\/$/, '') ?? '';
  const app = new Hono<{ Variables: { operatorId: string } }>();
  let watchCount = 0;
  let document: object | undefined;

  /** Counts a subscription, a wait or a run until the function that it returns is called. */
  const beginWatch = (): (() => void) => {
    if (watchCount >= LIMITS.watchers)
      throw new HqError(
        'JG_AGENT_HQ_BUSY',
        `The gateway is at its limit of ${LIMITS.watchers} subscriptions and waits. Try again shortly.`,
      );
    watchCount++;
    return (): void => void watchCount--;
  };

  const requireOperator = async (request: Request): Promise<string> => {
    const operatorId = await authenticate(request);
    if (typeof operatorId === 'string' && operatorId !== '') return operatorId;
    throw unauthenticated();
  };

  app.onError(failure);
  app.notFound(({ req }) =>
    failure(
      new HqError('JG_AGENT_HQ_NOT_FOUND', `There is no such ${req.method} route. See ${basePath}/openapi.json.`),
    ),
  );
  app.use(async (context, next): Promise<void> => {
    for (const [name, value] of Object.entries(SECURITY_HEADERS)) context.res.headers.set(name, value);
    if (!isOwnHostAndOrigin(context.req.raw, origins))
      throw denied('This gateway does not answer that Host or Origin.');
    await next();
  });
  app.use(`${basePath}/api/*`, async (context, next): Promise<void> => {
    requireOwnPage(context.req.raw);
    context.set('operatorId', await requireOperator(context.req.raw));
    await next();
  });

  const stream = async (
    request: Request,
    open: (ended: AbortController) => Promise<AsyncGenerator<IFrame, void>>,
  ): Promise<Response> => {
    const ended = new AbortController();
    onAbort(ended.signal, beginWatch());
    return streamTo(request, ended, open, () => requireOperator(request));
  };
  app.get(`${basePath}/api/subscribe`, (context) =>
    stream(context.req.raw, async ({ signal }) => {
      const request = await withThreadIds(hq, 'subscribe', readSubscription(context));
      const { result } = await hq.request(request as IHqRequest<'subscribe'>, signal);
      onAbort(signal, () => void result.return());
      return subscriptionFrames(result);
    }),
  );
  app.get(`${basePath}/api/page/stream`, ({ req, var: { operatorId } }) =>
    stream(req.raw, async (ended) => pageFrames(await singleProjectSource(hq, operatorId, ended), ended.signal)),
  );

  app.post(
    `${basePath}/api/*`,
    bodyLimit({ maxSize: LIMITS.requestBytes, onError: () => jsonResponse({ error: requestTooLarge() }, 413) }),
  );
  app.post(`${basePath}/api/run`, async ({ req, var: { operatorId } }): Promise<Response> => {
    const request = parseRunRequest(await readFields(req.raw));
    const ended = new AbortController();
    onAbort(ended.signal, beginWatch());
    try {
      const turn = await startRun(hq, request, operatorId, ended.signal);
      // Only now may a client that has left end the wait. Earlier, that could leave a new thread without its input.
      onAbort(req.raw.signal, () => ended.abort());
      const recheck = (): Promise<unknown> =>
        requireOperator(req.raw).catch((error: unknown) => Promise.reject(inDoubt(error, turn.id)));
      if (request.stream ?? wantsStream(req.header('accept')))
        return new Response(toServerSentEvents(runFrames(turn), recheck, ended), { headers: STREAM_HEADERS });
      const result: IRunResult = await turn.result;
      await recheck();
      ended.abort();
      return jsonResponse({ kind: 'run', result });
    } catch (error) {
      ended.abort();
      throw error;
    }
  });
  app.post(`${basePath}/api/:kind`, async (context): Promise<Response> => {
    const kind = context.req.param('kind') as IHqRequestKind;
    if (!HTTP_KINDS.includes(kind) || kind === 'subscribe') return context.notFound();
    const fields = await withThreadIds(hq, kind, await readFields(context.req.raw));
    const request = asOperator(kind, fields, context.get('operatorId'));
    const endWatch = ['action-wait', 'job-wait', 'batch-wait', 'inbox'].includes(kind) ? beginWatch() : undefined;
    return jsonResponse(await hq.request(request as IHqRequest, context.req.raw.signal).finally(endWatch));
  });

  app.get(`${basePath}/openapi.json`, (): Response => {
    document ??= openApiDocument(basePath);
    return jsonResponse(document);
  });
  addPageRoutes(app, basePath, pageFile);
  return async (request: Request): Promise<Response> => app.fetch(request);
}
