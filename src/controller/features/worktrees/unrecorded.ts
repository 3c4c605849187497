// Tracks the files that were on disk at a checkpoint but are not in its tree, such as ignored ones. If a turn moves or
// un-ignores one, it looks new.

import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import type { ICheckpoint } from './checkpoints.ts';
import { type IChange, MAX_FILES, SUBMODULE } from './diff.ts';
import { type Git, toField } from './git.ts';
import { hasCacheName } from './ignored-work.ts';
import { isAtOrUnder, onDisk, parentsOf, statsOf } from './paths.ts';

/** A file's inode and birth time, which stay the same when it is moved. */
function identityOf(git: Git, path: string): string {
  const stats = statsOf(git, path);
  return stats ? `${stats.ino}:${Math.floor(stats.birthtimeMs)}` : '';
}

export function describeUnrecorded(git: Git, paths: readonly string[]): string[] {
  return paths.map((entry) => entry.replace(/\/$/, '')).map((path) => `${identityOf(git, path)} ${path}`);
}

/** Drops the changes to nested repositories, and to unrecorded files that the turn only moved or un-ignored. */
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

/** Unlike `stampOf`, this does not look inside a folder, which may hold any number of files. */
function shallowStampOf(git: Git, path: string): string {
  const stats = statsOf(git, path);
  return stats ? `${stats.ino}:${stats.mode}:${stats.size}:${stats.mtimeMs}` : '';
}

/** Fingerprints the paths that a checkpoint left out, other than caches, so that a change to one can be noticed. */
export function stampUnrecorded(git: Git, unrecorded: readonly string[]): Map<string, string> {
  const paths = unrecorded.map((entry) => entry.slice(entry.indexOf(' ') + 1)).filter((path) => !hasCacheName(path));
  return new Map(paths.map((path) => [path, shallowStampOf(git, path)]));
}

/**
 * The written paths that are not in the private index, which `git` uses. `places` are the paths that the checkpoint did
 * not record.
 */
async function findUnrecordedWrites(git: Git, written: string[], places: ReadonlySet<string>): Promise<string[]> {
  if (written.length === 0) return [];
  const recorded = new Set(await git.fields(['ls-files', '-z']));
  return written.flatMap((path): string[] => {
    const stats = statsOf(git, path);
    // If a parent folder of the path is itself in the index, the path is inside a submodule.
    if (!stats) return isAtOrUnder(path, places) || parentsOf(path).some((each) => recorded.has(each)) ? [path] : [];
    if (!stats.isFile() || recorded.has(path)) return [];
    const real = toField(relative(git.directory, realpathSync(onDisk(git, path))));
    return recorded.has(real) ? [] : [real];
  });
}

/**
 * The paths that no checkpoint records and that a turn is known to have changed, going by their fingerprints before and
 * after the turn and by what its agent wrote.
 */
export async function findUnrecordedChanges(
  git: Git,
  checkpoint: ICheckpoint,
  before: ReadonlyMap<string, string>,
  after: ReadonlyMap<string, string>,
): Promise<string[]> {
  const places = new Set([...before.keys(), ...after.keys()]);
  const written = await findUnrecordedWrites(git, checkpoint.written ?? [], places);
  const restamped = [...places].filter((path) => before.get(path) !== (after.get(path) ?? shallowStampOf(git, path)));
  const listedElsewhere = new Set([...changedLargeFiles(checkpoint), ...written.flatMap(parentsOf)]);
  return [...new Set([...written, ...restamped])].filter((path) => !listedElsewhere.has(path)).slice(0, MAX_FILES);
}
