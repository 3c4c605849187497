const LINE_FEED = 0x0a;
const utf8 = new TextDecoder('utf-8', { fatal: true });

const PROBLEMS = {
  'too-large': 'is larger than the size limit',
  'not-utf8': 'is not UTF-8 text',
  'not-json': 'is not valid JSON',
  incomplete: 'ends in the middle of a line',
} as const;

/**
 * An error in a stream of JSON lines. Its message completes a sentence such as "The request …", and never quotes the
 * data.
 */
export class FrameError extends Error {
  readonly problem: keyof typeof PROBLEMS;

  constructor(problem: keyof typeof PROBLEMS, cause?: unknown) {
    super(PROBLEMS[problem], { cause });
    this.problem = problem;
  }
}

/** Decodes UTF-8, dropping a byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  try {
    return utf8.decode(bytes);
  } catch (error) {
    throw new FrameError('not-utf8', error);
  }
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new FrameError('not-json', error);
  }
}

/**
 * Yields the value on each line that is not blank, and throws `FrameError` as soon as a line passes `maxBytes`.
 * With `skipsText`, a line that does not begin an object counts as blank. It splits on LF alone: `readline` also splits on U+2028, which Codex writes raw inside strings.
 */
export async function* readJsonLines(
  source: AsyncIterable<Uint8Array>,
  maxBytes: number,
  skipsText: boolean = false,
): AsyncGenerator<unknown, void> {
  let parts: Uint8Array[] = [];
  let size = 0;
  const keep = (part: Uint8Array): void => {
    size += part.length;
    if (size > maxBytes) throw new FrameError('too-large');
    parts.push(part);
  };
  const takeLine = (): string => {
    const line = decodeText(Buffer.concat(parts, size));
    parts = [];
    size = 0;
    return line;
  };
  for await (const chunk of source) {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      keep(chunk.subarray(start, end));
      start = end + 1;
      const line = takeLine();
      if (skipsText ? line.trimStart().startsWith('{') : line.trim() !== '') yield parseJson(line);
    }
    if (start < chunk.length) keep(chunk.subarray(start));
  }
  let last: unknown;
  try {
    const tail = takeLine();
    if (tail.trim() === '') return;
    last = parseJson(tail);
  } catch (error) {
    throw new FrameError('incomplete', error);
  }
  yield last;
}

export function jsonLine(value: unknown): string {
  return `${JSON.stringify(value)}\n`;
}
