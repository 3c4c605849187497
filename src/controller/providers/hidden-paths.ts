import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isInside, unlessMissing } from '../../shared/node/files.ts';
import type { ISessionRequest } from './port.ts';

/**
 * The paths that a CLI's sandbox must hide: those that the request names, and the state root. If the workspace lies in
 * the state root, only the state root's other entries are hidden.
 */
export function hiddenPaths(stateRoot: string, { workspaceRoot, hiddenPaths: named }: ISessionRequest): string[] {
  if (!isInside(stateRoot, workspaceRoot)) return [stateRoot, ...named];
  return [...entriesMatching(stateRoot, /./).filter((path) => !isInside(path, workspaceRoot)), ...named];
}

/** The paths of a folder's entries whose names match. None for a folder that does not exist. */
function entriesMatching(folder: string, pattern: RegExp): string[] {
  const names = unlessMissing(() => readdirSync(folder)) ?? [];
  return names.filter((name) => pattern.test(name)).map((name) => join(folder, name));
}

/**
 * The paths that hold conversations in a CLI's home: its folder of transcripts, and the entries that match `others`. A
 * sandbox can hide only what exists, so the folder of transcripts is created if it is missing.
 */
export function historyIn(home: string, transcripts: string, others: RegExp): string[] {
  if (!existsSync(home)) return [];
  mkdirSync(join(home, transcripts), { recursive: true, mode: 0o700 });
  return [...new Set([join(home, transcripts), ...entriesMatching(home, others)])];
}
