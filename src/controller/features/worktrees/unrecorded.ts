// What was on disk at a checkpoint and is not in its tree. Such a file can come into sight during the turn, and then looks new.

import type { ICheckpoint } from './checkpoints.ts';
import { type IChange, SUBMODULE } from './diff.ts';
import type { Git } from './git.ts';
import { isAtOrUnder, parentsOf, statsOf } from './paths.ts';

/** Stays the same when the file is moved. */
function identityOf(git: Git, path: string): string {
  const stats = statsOf(git, path);
  return stats ? `${stats.ino}:${Math.floor(stats.birthtimeMs)}` : '';
}

export function describeUnrecorded(git: Git, paths: readonly string[]): string[] {
  return paths.map((entry) => entry.replace(/\/$/, '')).map((path) => `${identityOf(git, path)} ${path}`);
}

/** Leaves out each change whose file the turn did not write but only brought into sight, and those of nested repositories. */
export function withoutUnrecorded(git: Git, changes: IChange[], unrecorded: readonly string[]): IChange[] {
  const entries = unrecorded.map((entry) => entry.split(/ (.*)/s));
  const identities = new Set(entries.map(([identity]) => identity).filter(Boolean));
  const nested = changes.filter(({ oldMode, newMode }) => oldMode === SUBMODULE || newMode === SUBMODULE);
  const places = new Set([...entries.map(([, path = '']) => path), ...nested.map(({ path }) => path)]);
  const wasMoved = (path: string): boolean =>
    [path, ...parentsOf(path)].some((each) => identities.has(identityOf(git, each)));
  return changes.filter(({ path }) => !isAtOrUnder(path, places) && !wasMoved(path));
}

/** The files that were too large to record at either end of a turn, and that it made, changed or deleted. */
export function changedLargeFiles({ before, after }: ICheckpoint): string[] {
  if (!before || !after) return [];
  const paths = Object.keys({ ...before.largeFiles, ...after.largeFiles });
  return paths.filter((path) => before.largeFiles[path] !== after.largeFiles[path]);
}
