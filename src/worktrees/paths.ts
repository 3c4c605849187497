import { lstatSync, type Stats } from 'node:fs';
import type { Git } from './git.ts';

// A path here is one of `Git.fields`, from the top of a working tree.

export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

export function isAtOrUnder(path: string, places: ReadonlySet<string>): boolean {
  return [path, ...parentsOf(path)].some((each) => places.has(each));
}

export function onDisk({ directory }: Pick<Git, 'directory'>, path: string): Buffer {
  return Buffer.concat([Buffer.from(`${directory}/`), Buffer.from(path, 'latin1')]);
}

/** Null when nothing can be seen there. */
export function statsOf(git: Git, path: string): Stats | null {
  try {
    return lstatSync(onDisk(git, path));
  } catch {
    return null;
  }
}

/** For a command with `-z --stdin`. */
export function toInput(fields: readonly string[]): { input: Buffer } {
  return { input: Buffer.from(fields.map((field) => `${field}\0`).join(''), 'latin1') };
}
