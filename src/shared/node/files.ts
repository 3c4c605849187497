import {
  closeSync,
  fsyncSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { realpath } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import { HqError } from '../base/errors.ts';
import { sha256 } from './hash.ts';

/** The `code` of a system error, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Runs a read, and gives null when its file does not exist. */
export function unlessMissing<Value>(read: () => Value): Value | null {
  try {
    return read();
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return null;
    throw error;
  }
}

function unsafe(path: string, problem: string, cause?: unknown): HqError {
  return new HqError('JG_AGENT_HQ_STATE_ROOT_UNSAFE', `${path} ${problem}.`, { cause });
}

/** Throws unless the path is of the given type, is no link, and is closed to everyone but the current user. */
export function checkPrivate(path: string, type: 'directory' | 'file', stats: Stats = lstatSync(path)): void {
  if (stats.isSymbolicLink()) throw unsafe(path, 'is a symbolic link. Use the real path');
  if (!(type === 'directory' ? stats.isDirectory() : stats.isFile())) throw unsafe(path, `is not a ${type}`);
  if (stats.uid !== process.getuid?.()) throw unsafe(path, 'belongs to another user. Choose a location of your own');
  if ((stats.mode & 0o077) !== 0) {
    throw unsafe(path, `is open to other users. Run chmod ${type === 'directory' ? 700 : 600} on it`);
  }
}

export function ensurePrivateDirectory(path: string): void {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw unsafe(path, `cannot be created (${systemCode(error)})`, error);
  }
  checkPrivate(path, 'directory');
}

/**
 * Replaces a file atomically. With `isDurable` it also survives a power cut. Two callers must not write one path at
 * once.
 */
export function writePrivateFile(
  path: string,
  data: string | Uint8Array,
  { isDurable = false }: { isDurable?: boolean } = {},
): void {
  const draft = `${path}.tmp`;
  writeFileSync(draft, data, { mode: 0o600, flush: isDurable });
  renameSync(draft, path);
  if (isDurable) syncDirectory(dirname(path));
}

/**
 * Creates a private file with its content atomically, unless it exists. `writer` must be unique among concurrent
 * callers. A temporary file that a crash leaves is removed when the same writer calls again.
 */
export function tryCreateFile(path: string, data: string, writer: string): boolean {
  const draft = `${path}.${sha256(writer).slice(0, 16)}`;
  rmSync(draft, { force: true });
  try {
    writeFileSync(draft, data, { flag: 'wx', mode: 0o600 });
    linkSync(draft, path);
    return true;
  } catch (error) {
    if (systemCode(error) === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(draft, { force: true });
  }
}

/** Makes the directory's entries survive a power cut. */
export function syncDirectory(path: string): void {
  const directory = openSync(path, 'r');
  try {
    fsyncSync(directory);
  } finally {
    closeSync(directory);
  }
}

/** Whether `path` is `root` or lies under it. Both must be canonical. */
export function isInside(root: string, path: string): boolean {
  return path === root || path.startsWith(root.endsWith(sep) ? root : root + sep);
}

export function isInsideAny(roots: readonly string[], path: string): boolean {
  return roots.some((root) => isInside(root, path));
}

/** Resolves every link in an absolute path, which need not exist. */
export async function realPathOf(path: string): Promise<string> {
  return realpath(path).catch(async () => join(await realPathOf(dirname(path)), basename(path)));
}

/** Reads a JSON file of ours that can be made again. Undefined if it is gone or damaged. */
export function readRecord<Value>(path: string): Value | undefined {
  try {
    return JSON.parse(readFileSync(path, 'utf8'));
  } catch {
    return undefined;
  }
}
