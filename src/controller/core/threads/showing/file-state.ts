import { isUtf8 } from 'node:buffer';
import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { systemCode } from '../../../../shared/node/files.ts';
import { sha256 } from '../../../../shared/node/hash.ts';
import { openFile, readBytes, signatureOf } from '../../../../shared/node/regular-file.ts';

/** A larger file is described by its size. Reading it would hold up every thread, and nobody would read its diff. */
const MAX_TEXT_BYTES = 2 * 1024 * 1024;
const MAX_LINKS = 40;
const MAX_PATH_CHARACTERS = 4096;

/** What a path holds at one moment. */
export type IFileState = {
  /** A string that changes whenever the file's content changes, or the path comes to lead to another file. */
  identity: string;
} & (
  | { kind: 'missing' }
  | { kind: 'text'; text: string }
  /** `description` completes "It is …". */
  | { kind: 'other'; description: string }
);

/** Where a write to the path would land, through any links, whether or not that exists yet. */
export function landingOf(path: string, linksLeft: number = MAX_LINKS): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    // Whatever else is wrong with the path is reported when it is read.
    if (systemCode(error) !== 'ENOENT' || path.length > MAX_PATH_CHARACTERS || dirname(path) === path) return path;
  }
  const inPlace = join(landingOf(dirname(path), linksLeft), basename(path));
  const target = linkTargetOf(inPlace);
  return target === undefined || linksLeft === 0
    ? inPlace
    : landingOf(resolve(dirname(inPlace), target), linksLeft - 1);
}

function linkTargetOf(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch (error) {
    if (!systemCode(error)) throw error;
    return undefined;
  }
}

function other(description: string, identity: string = ''): IFileState {
  return { kind: 'other', description, identity: `${description} ${identity}` };
}

/** Reads what a path holds. It does not follow a link at the path's end, and never waits on a pipe or a device. */
export function readFileState(path: string): IFileState {
  try {
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return other(`a link to ${readlinkSync(path)}`);
    if (!stats.isFile()) return other(stats.isDirectory() ? 'a folder' : 'no regular file');
    if (stats.size > MAX_TEXT_BYTES)
      return other(`a file of ${stats.size} bytes, too large to show`, signatureOf(stats));
    using file = openFile(path);
    const bytes = readBytes(file, { start: 0, length: stats.size });
    const identity = sha256(bytes);
    return !bytes.includes(0) && isUtf8(bytes)
      ? { kind: 'text', text: bytes.toString(), identity }
      : other(`a file of ${stats.size} bytes that is not UTF-8 text`, identity);
  } catch (error) {
    const code = systemCode(error);
    if (code === 'ENOENT' || code === 'ENOTDIR') return { kind: 'missing', identity: 'missing' };
    return other(`a file that cannot be read${code ? ` (${code})` : ''}`);
  }
}
