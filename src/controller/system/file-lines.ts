// Reads the JSON lines of a file that another program writes, where any line may be damaged or half written.

import { readSync } from 'node:fs';
import { type IOpenFile, type ISpan, readBytes } from '../../shared/node/regular-file.ts';
import { LIMITS } from '../contracts/limits.ts';

const LINE_FEED = 0x0a;
const CHUNK_BYTES = 64 * 1024;

export interface ILine extends ISpan {
  value: Readonly<Record<string, unknown>> | 'blank' | 'damaged';
  /** False for a last line with no line feed, which may be half written. */
  isEnded: boolean;
}

export function parseLine(text: string): ILine['value'] {
  const json = text.trim();
  if (json === '') return 'blank';
  try {
    // The braces are checked before parsing, because a file of garbage would otherwise cost an exception for each line.
    return json.startsWith('{') && json.endsWith('}') ? JSON.parse(json) : 'damaged';
  } catch {
    return 'damaged';
  }
}

export function readLine(file: IOpenFile, span: ISpan): ILine['value'] {
  return span.length > LIMITS.frameBytes ? 'damaged' : parseLine(readBytes(file, span).toString());
}

/**
 * Yields the lines from the offset `from` to the size that the file had when it was opened. It keeps one line in memory
 * at a time.
 */
export function* readLines(file: IOpenFile, from: number): Generator<ILine, void> {
  const { size } = file.stats;
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size));
  let start = from;
  let offset = from;
  while (offset < size) {
    const chunk = buffer.subarray(
      0,
      readSync(file.descriptor, buffer, 0, Math.min(buffer.length, size - offset), offset),
    );
    if (chunk.length === 0) return;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, end + 1)) {
      const length = offset + end - start;
      const value =
        start < offset ? readLine(file, { start, length }) : parseLine(chunk.toString('utf8', start - offset, end));
      yield { start, length, value, isEnded: true };
      start += length + 1;
    }
    offset += chunk.length;
  }
  const length = size - start;
  if (length > 0) yield { start, length, value: readLine(file, { start, length }), isEnded: false };
}
