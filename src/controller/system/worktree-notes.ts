// Worktrees lie outside every state root, so that uncommitted work outlives one. Beside each is a note, `NAME.json`, that
// says whose it is. A note is a stored format. It grants nothing: it has no settings and no rules.

import { readdirSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import type { IEnvironment } from '../../shared/node/environment.ts';
import type { IWorktree } from '../contracts/worktrees/worktrees.ts';

export interface IWorktreeNote {
  stateRoot: string;
  threadId: string;
  name: string;
  provider: string;
  workspaceRoot: string;
  hasCheckpoints: boolean;
  worktree: IWorktree;
}

/** The folder for what must outlive a state root. */
export function dataHome({ XDG_DATA_HOME = '', HOME }: IEnvironment): string {
  return join(isAbsolute(XDG_DATA_HOME) ? XDG_DATA_HOME : join(HOME || homedir(), '.local', 'share'), 'jg-agent-hq');
}

export function notePathOf(worktreePath: string): string {
  return `${worktreePath}.json`;
}

/** Reads the note beside a worktree. Null for a folder that is not a worktree of ours. */
export function readNote(worktreePath: string): IWorktreeNote | null {
  // Only a note in our own layout counts. Anybody may have written one elsewhere, and it must not redirect a command to
  // another state root.
  if (!/\/worktrees\/([\w-]+-)?[\da-f]{8}\/[^/]+-[\da-f]{8}$/.test(worktreePath)) return null;
  try {
    const note: IWorktreeNote = JSON.parse(readFileSync(notePathOf(worktreePath), 'utf8'));
    const paths = [note.stateRoot, note.workspaceRoot, note.worktree.repositoryRoot];
    return note.worktree.path === worktreePath && paths.every(isAbsolute) ? note : null;
  } catch {
    return null;
  }
}

function listFolder(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

/** The notes of all worktrees under `home`, which has a folder of worktrees for each workspace. */
export function listNotes(home: string): IWorktreeNote[] {
  const paths = listFolder(home).flatMap(listFolder);
  return paths.flatMap((path) => (path.endsWith('.json') && readNote(path.slice(0, -'.json'.length))) || []);
}
