import { lstatSync, mkdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { syncDirectory, systemCode } from '../../../shared/node/files.ts';
import { failed, invalid } from './errors.ts';

function isPath(path: unknown): path is string {
  return typeof path === 'string' && path !== '' && !path.includes('\0');
}

/** Returns the real path of a file or folder. Throws if it does not exist, cannot be read or is a pipe. */
export function existing(path: string): string {
  try {
    if (isPath(path) && !statSync(path).isFIFO()) return realpathSync(path);
  } catch {
    // The path cannot be resolved, which the error below reports.
  }
  throw invalid(`"${path}" does not exist, cannot be read, or is a pipe.`);
}

function occupied(path: string): Error {
  return invalid(`${path} exists, and is left as it is. Choose a new name.`);
}

/**
 * Returns the real path at which a new file or folder can be created. Throws if the path is taken, or its parent folder
 * is missing.
 */
export function vacant(given: string): string {
  if (!isPath(given)) throw invalid('The destination must be a path.');
  const parent = existing(dirname(resolve(given)));
  if (!lstatSync(parent).isDirectory()) throw invalid(`${parent} is not a folder.`);
  const path = join(parent, basename(resolve(given)));
  try {
    lstatSync(path);
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return path;
    throw invalid(`${path} cannot be made (${systemCode(error)}).`);
  }
  throw occupied(path);
}

/** Creates a private folder or file that did not exist, and removes it again if `fill` fails. */
export async function withOutput<Value>(
  path: string,
  kind: 'directory' | 'file',
  fill: () => Value | Promise<Value>,
): Promise<Value> {
  try {
    if (kind === 'directory') mkdirSync(path, { mode: 0o700 });
    else writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    throw systemCode(error) === 'EEXIST' ? occupied(path) : failed(error);
  }
  try {
    const value = await fill();
    syncDirectory(dirname(path));
    return value;
  } catch (error) {
    await rm(path, { recursive: true, force: true }).catch((cleanup: unknown) => Promise.reject(failed(cleanup)));
    throw failed(error);
  }
}
