// Reads a request's input, and validates it against its route's schema.

import type { HonoRequest } from 'hono';
import { parseInput } from '../../shared/base/parse.ts';
import { checkShape } from '../../shared/base/request-bounds.ts';
import { parseJsonBody } from '../../shared/http/bodies.ts';
import { HUB_ID_PATTERN, HubError, type IHubRoute, notFound } from '../contracts/index.ts';
import { validated } from './errors.ts';

async function readBody(request: HonoRequest, route: IHubRoute): Promise<unknown> {
  if (Object.keys(request.query()).length > 0) throw new HubError('validation_error', 'This route takes no query.');
  const bytes = new Uint8Array(await request.arrayBuffer());
  const isJson = /^application\/json\s*(;|$)/i.test(request.header('content-type') ?? '');
  if (!isJson && (bytes.length > 0 || route.access === 'visitor'))
    throw new HubError('invalid_content_type', 'Send the body as application/json.');
  return validated(() => parseJsonBody(bytes));
}

/** Returns the validated body or query, together with the path's parameters. */
export async function readInput(request: HonoRequest, route: IHubRoute): Promise<object> {
  const params: Record<string, string> = request.param();
  for (const [param, id] of Object.entries(params))
    if (!HUB_ID_PATTERN.test(id)) throw notFound(param.replace('_id', ''));
  const fields = route.method === 'GET' ? request.query() : await readBody(request, route);
  return validated((): object => {
    checkShape(fields);
    return { ...parseInput(route.input, fields, 'request'), ...params };
  });
}
