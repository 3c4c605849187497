import { type HqError, invalidRequest } from './errors.ts';

/** The size, nesting and number of values that any JSON request may have. */
export const REQUEST_LIMITS = { requestBytes: 4 * 1024 * 1024, requestDepth: 64, requestValues: 10_000 } as const;

export function requestTooLarge(): HqError {
  return invalidRequest(
    `The request is larger than the limit of ${REQUEST_LIMITS.requestBytes} bytes (4 MiB). Send less text.`,
  );
}

/**
 * Refuses a value that is nested too deeply or holds too many values, before any recursive code sees it. A cycle counts
 * as too deep.
 */
export function checkShape(request: unknown): void {
  let values = 0;
  const visit = (value: unknown, depth: number): void => {
    if (++values > REQUEST_LIMITS.requestValues) {
      throw invalidRequest(`The request holds more than the limit of ${REQUEST_LIMITS.requestValues} values.`);
    }
    if (typeof value === 'bigint') throw invalidRequest('The request holds a bigint, which JSON cannot carry.');
    if (typeof value !== 'object' || value === null) return;
    if (depth > REQUEST_LIMITS.requestDepth) {
      throw invalidRequest(`The request is nested deeper than the limit of ${REQUEST_LIMITS.requestDepth} levels.`);
    }
    for (const child of Object.values(value)) visit(child, depth + 1);
  };
  visit(request, 1);
}

/** The request as JSON, once it is known to be within every limit. */
export function serializeRequest(request: unknown): string {
  checkShape(request);
  const json = JSON.stringify(request) ?? 'null';
  // The schemas would drop this key in silence. Inside a string, its closing quote would be escaped.
  if (json.includes('"__proto__":')) throw invalidRequest('Nothing in a request can be named __proto__.');
  // A UTF-16 code unit takes at most three bytes, so most requests need no counting.
  const mayExceed = json.length * 3 > REQUEST_LIMITS.requestBytes;
  if (mayExceed && new TextEncoder().encode(json).length > REQUEST_LIMITS.requestBytes) throw requestTooLarge();
  return json;
}
