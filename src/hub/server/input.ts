import type { HonoRequest } from 'hono';
import { z } from 'zod';
import { HqError } from '../../shared/base/errors.ts';
import { parseInput } from '../../shared/base/parse.ts';
import { checkShape } from '../../shared/base/request-bounds.ts';
import { decodeText, FrameError, parseJson } from '../../shared/node/json-lines.ts';
import { HubError, notFound } from '../contracts/errors.ts';
import { HUB_ID_PATTERN, HUB_INPUTS } from '../contracts/inputs.ts';
import { HUB_ROUTES, type IHubRouteName } from '../contracts/routes.ts';

const NO_FIELDS = z.strictObject({});

/** Runs a check that the controller shares, and reports its refusal in the hub's terms. */
export function validated<Value>(check: () => Value): Value {
  try {
    return check();
  } catch (error) {
    if (error instanceof FrameError) throw new HubError('validation_error', `What was sent ${error.message}.`);
    if (error instanceof HqError)
      throw new HubError('validation_error', error.message, { details: error.toJSON().issues });
    throw error;
  }
}

async function readBody(request: HonoRequest, name: IHubRouteName): Promise<unknown> {
  if (Object.keys(request.query()).length > 0) throw new HubError('validation_error', 'This route takes no query.');
  const bytes = new Uint8Array(await request.arrayBuffer());
  const isJson = /^application\/json\s*(;|$)/i.test(request.header('content-type') ?? '');
  if (!isJson && (bytes.length > 0 || HUB_ROUTES[name].access === 'visitor'))
    throw new HubError('invalid_content_type', 'Send the body as application/json.');
  return validated(() => parseJson(decodeText(bytes).trim() || '{}'));
}

/** A route's checked fields, with the parameters of its path. */
export async function readInput(request: HonoRequest, name: IHubRouteName): Promise<object> {
  const params: Record<string, string> = request.param();
  for (const [param, id] of Object.entries(params))
    if (!HUB_ID_PATTERN.test(id)) throw notFound(param.replace('_id', ''));
  const fields = HUB_ROUTES[name].line.startsWith('GET') ? request.query() : await readBody(request, name);
  const schema: z.ZodType<object> =
    (HUB_INPUTS as Partial<Record<IHubRouteName, z.ZodType<object>>>)[name] ?? NO_FIELDS;
  return validated((): object => {
    checkShape(fields);
    return { ...parseInput(schema, fields, 'request'), ...params };
  });
}
