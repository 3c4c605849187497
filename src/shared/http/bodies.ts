import { decodeText, parseJson } from '../node/json-lines.ts';

/** Parses a request's body, treating an empty one as `{}`. Throws a `FrameError` unless it is JSON in UTF-8. */
export function parseJsonBody(bytes: Uint8Array): unknown {
  return parseJson(decodeText(bytes).trim() || '{}');
}
