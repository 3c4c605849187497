// Turns what a handler throws into the hub's error format.

import { HqError } from '../../shared/base/errors.ts';
import { jsonResponse } from '../../shared/http/replies.ts';
import { FrameError } from '../../shared/node/json-lines.ts';
import type { ILog } from '../../shared/node/log.ts';
import { HubError } from '../contracts/index.ts';

/** Passes a `HubError` through. Anything else is logged, and hidden behind `internal_error`. */
export function toHubError(thrown: unknown, log: ILog): HubError {
  if (thrown instanceof HubError) return thrown;
  log('A request failed', thrown);
  return new HubError('internal_error', 'The hub failed, and its log has the cause. A write may have been accepted.');
}

export function errorResponse(error: HubError): Response {
  const wait = (error.details as { retry_after_seconds?: number } | undefined)?.retry_after_seconds;
  return jsonResponse({ error }, error.status, wait === undefined ? {} : { 'retry-after': String(wait) });
}

/** Runs a validation from `shared`, and turns its errors into `validation_error`. */
export function validated<Value>(check: () => Value): Value {
  try {
    return check();
  } catch (error) {
    if (error instanceof FrameError) throw new HubError('validation_error', `The input ${error.message}.`);
    if (error instanceof HqError)
      throw new HubError('validation_error', error.message, { details: error.toJSON().issues });
    throw error;
  }
}
