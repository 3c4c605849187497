// What every server of the dashboard reads from a request, and how it refuses one.

import { HqError, invalidRequest, toHqError } from '../../shared/base/errors.ts';
import { parseJsonBody } from '../../shared/http/bodies.ts';
import { securityHeaders } from '../../shared/http/pages/headers.ts';
import { jsonResponse } from '../../shared/http/replies.ts';
import { FrameError } from '../../shared/node/json-lines.ts';
import { HTTP_STATUSES, isObject } from './exposure.ts';

export function denied(message: string): HqError {
  return new HqError('JG_AGENT_HQ_ACCESS_DENIED', message);
}

export function failure(thrown: unknown): Response {
  const error = toHqError(thrown);
  if (error.code === 'JG_AGENT_HQ_UNAUTHENTICATED')
    return jsonResponse({ error }, 401, { 'www-authenticate': 'Bearer' });
  return jsonResponse({ error }, HTTP_STATUSES[error.kind]);
}

export async function readFields(request: Request): Promise<Record<string, unknown>> {
  let fields: unknown;
  try {
    fields = parseJsonBody(new Uint8Array(await request.arrayBuffer()));
  } catch (error) {
    throw error instanceof FrameError ? invalidRequest(`The body ${error.message}.`) : error;
  }
  if (!isObject(fields)) throw invalidRequest('The body must be a JSON object.');
  return fields;
}

export const SECURITY_HEADERS: Readonly<Record<string, string>> = securityHeaders();
export const STREAM_HEADERS = { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' } as const;

export function unauthenticated(): HqError {
  return new HqError('JG_AGENT_HQ_UNAUTHENTICATED', 'This needs a valid token, or a page that is signed in.');
}

/** Another port on this host counts as the same site, so its pages would be sent with our cookie. */
export function requireOwnPage({ headers }: Request): void {
  if (/^(cross|same)-site$/.test(headers.get('sec-fetch-site') ?? ''))
    throw denied('This gateway answers only its own pages.');
}
