import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { sha256 } from '../../../shared/node/hash.ts';
import type { Git } from './git.ts';

// Paths in this module are relative to the top of a working tree, and encoded as by `Git.fields`.

export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

export function isAtOrUnder(path: string, places: ReadonlySet<string>): boolean {
  return [path, ...parentsOf(path)].some((each) => places.has(each));
}

export function onDisk({ directory }: Pick<Git, 'directory'>, path: string): Buffer {
  return Buffer.concat([Buffer.from(`${directory}/`), Buffer.from(path, 'latin1')]);
}

/** The `lstat` of a path, or null if it is missing or inaccessible. */
export function statsOf(git: Git, path: string): Stats | null {
  try {
    return lstatSync(onDisk(git, path));
  } catch {
    return null;
  }
}

/** Whether there is a file or a link at or under the path, other than those in `except`. */
export function hasFile(git: Git, path: string, except: ReadonlySet<string> = new Set()): boolean {
  const stats = statsOf(git, path);
  if (!stats || except.has(path)) return false;
  if (!stats.isDirectory()) return true;
  return readdirSync(onDisk(git, path), 'latin1').some((name) => hasFile(git, `${path}/${name}`, except));
}

/** Builds the input of a command run with `-z --stdin`. */
export function toInput(fields: readonly string[]): { input: Buffer } {
  return { input: Buffer.from(fields.map((field) => `${field}\0`).join(''), 'latin1') };
}

/** Builds the input of a command that reads one object or revision from each line. */
export function toLines(lines: readonly string[]): { input: string } {
  return { input: lines.map((line) => `${line}\n`).join('') };
}

/** A fingerprint that changes whenever a file at or under the path does. */
export function stampOf(git: Git, path: string): string {
  const stats = statsOf(git, path);
  if (!stats?.isDirectory()) return stats ? `${stats.mode}:${stats.size}:${stats.mtimeMs}` : '';
  const names = readdirSync(onDisk(git, path), 'latin1').sort();
  return sha256(names.map((name) => `${name}\0${stampOf(git, `${path}/${name}`)}\0`).join(''));
}

/** The ignored files, and the folders that a pattern ignores whole. A folder ends in a slash. */
export async function listIgnored(git: Git, pathspecs: readonly string[] = []): Promise<string[]> {
  const entries = await git.fields([
    'ls-files',
    '-z',
    '--others',
    '--ignored',
    '--exclude-standard',
    '--directory',
    '--',
    ...pathspecs,
  ]);
  // Git also lists a folder that merely has nothing but ignored files in it, and then those files.
  const holders = new Set(entries.flatMap((entry) => parentsOf(entry.slice(0, -1))));
  return entries.filter((entry) => !(entry.endsWith('/') && holders.has(entry.slice(0, -1))));
}
