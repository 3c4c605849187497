import { type IOpenFile, openFile, readBytes } from '../../../../shared/node/regular-file.ts';
import { parseLine } from '../../../system/file-lines.ts';
import type { IJsonObject } from '../untyped-json.ts';
import { findTranscripts } from './projects.ts';
import { timeOf } from './records.ts';

/** How much of a file's end is read. The CLI rewrites its titles often enough that they are always within it. */
const TAIL_BYTES = 64 * 1024;

/**
 * Reads a file's end, and returns a function that finds the last record there that contains a given string. That
 * function returns null for none, and `{}` for a record that is cut off.
 */
export function readTail(file: IOpenFile): (token: string) => IJsonObject | null {
  const length = Math.min(TAIL_BYTES, file.stats.size);
  const tail = readBytes(file, { start: file.stats.size - length, length });
  return (token: string): IJsonObject | null => {
    const at = tail.lastIndexOf(token);
    if (at === -1) return null;
    const end = tail.indexOf('\n', at);
    const value = parseLine(tail.toString('utf8', tail.lastIndexOf('\n', at) + 1, end === -1 ? tail.length : end));
    return typeof value === 'string' ? {} : value;
  };
}

/** Whether the model has replied in a session after a time. */
export function hasReplySince(projects: string, workspaceRoot: string, nativeId: string, time: number): boolean {
  return findTranscripts(projects, [workspaceRoot], nativeId).some(({ path, stats }): boolean => {
    if (stats.mtimeMs <= time || !stats.isFile()) return false;
    using file = openFile(path);
    const reply = readTail(file)('"type":"assistant"');
    return reply !== null && (timeOf(reply) ?? stats.mtimeMs) > time;
  });
}
