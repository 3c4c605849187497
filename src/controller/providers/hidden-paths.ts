import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isInside, unlessMissing } from '../../shared/node/files.ts';
import type { ISessionRequest } from './port.ts';

/** What a CLI's sandbox is to hide: what the request names, and the state root but for a workspace that lies in it. */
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
 * The conversations in a CLI's home: its folder of transcripts, and the other entries that match. A sandbox can hide only
 * what exists, so that folder is made if the CLI has yet to save its first transcript.
 */
export function historyIn(home: string, transcripts: string, others: RegExp): string[] {
  if (!existsSync(home)) return [];
  mkdirSync(join(home, transcripts), { recursive: true, mode: 0o700 });
  return [...new Set([join(home, transcripts), ...entriesMatching(home, others)])];
}
