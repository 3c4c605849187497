// A CLI on PATH is often a version manager's script, which prints text of its own around the CLI's JSON.

const LINE_FEED = 0x0a;
/** Where an object with a member, or a list of such objects, can begin. It passes over colour codes and `[tags]`. */
const JSON_START = /\{(?=\s*")|\[(?=\s*(?:\{\s*"|\]))/g;
const STRING_OR_BRACKET = /"(?:[^"\\]|\\.)*"|[[\]{}]/g;
/** How many places that only look like the start of JSON are tried. Each can cost a pass over the rest of the text. */
const MAX_FALSE_STARTS = 32;
/** Every message of stream-json and of JSON-RPC has one of these keys. */
const FRAME_KEYS = ['type', 'id', 'method'];

export interface IEmbeddedJson {
  value: object;
  start: number;
  end: number;
}

function readJsonAt(text: string, start: number): IEmbeddedJson | undefined {
  let depth = 0;
  for (const { 0: token, index } of text.slice(start).matchAll(STRING_OR_BRACKET)) {
    if (token === '{' || token === '[') depth++;
    else if (token === '}' || token === ']') depth--;
    if (depth > 0) continue;
    const end = start + index + 1;
    try {
      return { value: JSON.parse(text.slice(start, end)), start, end };
    } catch {
      return undefined;
    }
  }
  return undefined;
}

/** The JSON objects and lists of objects in a text, in order, without those that are nested in another. */
export function findEmbeddedJson(text: string): IEmbeddedJson[] {
  const found: IEmbeddedJson[] = [];
  let falseStarts = 0;
  for (const { index } of text.matchAll(JSON_START)) {
    if (index < (found.at(-1)?.end ?? 0)) continue;
    const json = readJsonAt(text, index);
    if (json) found.push(json);
    else if (++falseStarts > MAX_FALSE_STARTS) break;
  }
  return found;
}

/** The protocol message with which a line ends, if it has one after a wrapper's text. */
function frameEnding(line: string): IEmbeddedJson | undefined {
  const last = findEmbeddedJson(line).at(-1);
  const isFrame = last && line.slice(last.end).trim() === '' && FRAME_KEYS.some((key) => key in last.value);
  return isFrame ? last : undefined;
}

/**
 * Drops all that comes before the first protocol message of a stream of JSON lines, even on that message's own line,
 * and passes the rest on untouched. `onText` gets what was dropped.
 * A line that passes `maxBytes` is passed on too, for the reader to refuse.
 */
export async function* skipBanner(
  source: AsyncIterable<Uint8Array>,
  maxBytes: number,
  onText: (text: string) => void,
): AsyncGenerator<Uint8Array, void> {
  let parts: Uint8Array[] = [];
  let size = 0;
  let isInBanner = true;
  for await (let chunk of source) {
    while (isInBanner && chunk.length > 0) {
      const lineEnd = chunk.indexOf(LINE_FEED) + 1;
      const part = chunk.subarray(0, lineEnd || chunk.length);
      chunk = chunk.subarray(part.length);
      parts.push(part);
      size += part.length;
      if (lineEnd === 0 && size <= maxBytes) break;
      const line = Buffer.concat(parts);
      parts = [];
      size = 0;
      // Latin-1 has one character for each byte, so the offsets hold whatever the banner's encoding is.
      const start = line.length > maxBytes ? 0 : frameEnding(line.toString('latin1'))?.start;
      onText(line.subarray(0, start).toString());
      isInBanner = start === undefined;
      if (!isInBanner) yield line.subarray(start);
    }
    if (chunk.length > 0) yield chunk;
  }
  onText(Buffer.concat(parts).toString());
}
