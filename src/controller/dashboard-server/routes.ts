import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { z } from 'zod';
import { HqError } from '../../shared/base/errors.ts';
import { parseInput } from '../../shared/base/parse.ts';
import { requestTooLarge } from '../../shared/base/request-bounds.ts';
import { addPageRoutes } from '../../shared/http/pages/files.ts';
import { jsonResponse } from '../../shared/http/replies.ts';
import { listProjects, requesterOf } from '../client/projects/index.ts';
import { NOT_PAIRED } from '../contracts/inbox/page.ts';
import { streamTo } from '../gateway/event-stream.ts';
import { pageFile } from '../gateway/gateway.ts';
import { type IPageSource, pageFrames } from '../gateway/page-stream.ts';
import { failure, readFields, requireOwnPage, SECURITY_HEADERS, unauthenticated } from '../gateway/replies.ts';
import { type Door, deviceCookie, type IEntrance } from './door.ts';
import type { OpenAnswers } from './open-answers.ts';
import { type IDashboardServices, PAGE_CALLS, requireProject } from './page-calls.ts';
import { hasTokenOf, ProjectGateways } from './project-gateways.ts';

const CALL_BYTES = 16_384;
const PairSchema = z.object({ code: z.string().max(64), name: z.string().trim().min(1).max(60) });

type IApp = Hono<{ Bindings: HttpBindings; Variables: { entrance: IEntrance; deviceId: string } }>;

function notPaired(): HqError {
  return new HqError('JG_AGENT_HQ_UNAUTHENTICATED', 'Only a paired device is let in at this address.', {
    reason: NOT_PAIRED,
  });
}

/** A proxy may drop the port from `Host`, or put its own there. The door has checked it, and a gateway checks it again. */
function addressedTo(origin: string, request: Request): Request {
  const { method, body, signal, url } = request;
  const headers = new Headers(request.headers);
  headers.set('host', new URL(origin).host);
  return new Request(url, { method, headers, signal, ...(body && { body, duplex: 'half' }) });
}

function sourceFor({ projects, origin }: IDashboardServices, answers: OpenAnswers, deviceId: string): IPageSource {
  return {
    site: { isShared: true, origin, deviceId: deviceId || null },
    projects: () => projects.all.map((each) => ({ ...each, path: `p/${each.project.id}/` })),
    requesterOf: ({ project }) => requesterOf(project),
    onChange: (listener): (() => void) => {
      const stops = [projects.onChange(() => listener('projects')), answers.onDevicesChange(() => listener('devices'))];
      return (): void => {
        for (const stop of stops) stop();
      };
    },
  };
}

export function createRoutes(services: IDashboardServices, door: Door, answers: OpenAnswers): IApp {
  const { env, devices } = services;
  const gateways = new ProjectGateways(env);
  const app: IApp = new Hono();
  app.onError(failure);
  app.notFound(({ req }) => failure(new HqError('JG_AGENT_HQ_NOT_FOUND', `There is no such ${req.method} route.`)));
  app.use(async (context, next): Promise<void> => {
    for (const [name, value] of Object.entries(SECURITY_HEADERS)) context.res.headers.set(name, value);
    context.set('entrance', door.entranceOf(context.req.raw, context.env.incoming.socket));
    await next();
  });
  app.get('/login', (context) => context.var.entrance.signIn?.answerLink(context.req.raw) ?? context.notFound());

  app.post(
    '/api/page/*',
    bodyLimit({ maxSize: CALL_BYTES, onError: () => jsonResponse({ error: requestTooLarge() }, 413) }),
  );
  app.post('/api/page/pair', async ({ req, var: { entrance } }): Promise<Response> => {
    requireOwnPage(req.raw);
    const { code, name } = parseInput(PairSchema, await readFields(req.raw), 'request');
    const paired = entrance.isRemote ? devices.pair(code, name) : undefined;
    if (!paired)
      throw new HqError(
        'JG_AGENT_HQ_UNAUTHENTICATED',
        'That code is wrong, has been used, or is more than ten minutes old.',
      );
    return jsonResponse({ pageKey: paired.pageKey }, 200, { 'set-cookie': deviceCookie(paired.cookie) });
  });
  for (const path of ['/api/page/*', '/p/*'])
    app.use(path, async (context, next): Promise<void> => {
      const {
        req,
        env: node,
        var: { entrance },
      } = context;
      requireOwnPage(req.raw);
      const deviceId = entrance.identify(req.raw);
      if (deviceId === undefined) throw entrance.isRemote ? notPaired() : unauthenticated();
      if (!entrance.isRemote) door.refuseAgents(node.incoming.socket);
      answers.add(node.outgoing, () => entrance.identify(req.raw) !== undefined);
      context.set('deviceId', deviceId);
      await next();
    });
  app.get('/api/page/stream', ({ req, var: { deviceId } }): Promise<Response> => {
    if (deviceId) devices.noteSeen(deviceId);
    const source = sourceFor(services, answers, deviceId);
    return streamTo(
      req.raw,
      new AbortController(),
      async ({ signal }) => pageFrames(source, signal),
      async () => undefined,
    );
  });
  app.post('/api/page/:name', async (context): Promise<Response> => {
    const name = context.req.param('name') as keyof typeof PAGE_CALLS;
    if (!Object.hasOwn(PAGE_CALLS, name)) return context.notFound();
    return jsonResponse(await PAGE_CALLS[name](services, await readFields(context.req.raw), context.var.deviceId));
  });
  app.all('/p/:id/api/*', ({ req, var: { entrance } }): Promise<Response> => {
    const request = entrance.isRemote ? addressedTo(entrance.origins[0] ?? '', req.raw) : req.raw;
    return gateways.forPages(requireProject(services, req.param('id')), entrance)(request);
  });

  for (const path of ['/api/*', '/openapi.json'])
    app.all(path, ({ req, env: node, var: { entrance } }): Promise<Response> => {
      if (entrance.isRemote) throw notPaired();
      const project = listProjects(env).find((each) => hasTokenOf(req.raw, each));
      if (project) door.refuseAgents(node.incoming.socket);
      if (project) answers.add(node.outgoing, () => true);
      return gateways.forPrograms(project, entrance)(req.raw);
    });
  addPageRoutes(app, '', pageFile);
  return app;
}
