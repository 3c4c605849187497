// A worktree that started from the person's uncommitted work has that work as its first commit. Where the person's file is
// still exactly that, a merge may replace it, since nothing is lost.

import { rmSync } from 'node:fs';
import type { IWorktree } from '../../contracts/worktrees/worktrees.ts';
import { ABSENT, type IChange, listChanges, listStaged, newEntryOf, oldEntryOf, SUBMODULE } from './diff.ts';
import type { Git } from './git.ts';
import { findApplied } from './partial-merge.ts';
import { onDisk, statsOf, toInput } from './paths.ts';

export interface ICarriedFile {
  /** The person's uncommitted change. */
  carried: IChange;
  /** What the merge makes of the file. */
  merged: IChange;
  /** The file's present entry in the person's index, for `git update-index --index-info`. */
  indexEntry: string;
}

/** The files among a merge's `changes` that the person has not touched, staged or not, since the worktree got them. */
export async function findCarried(
  repository: Git,
  { hasCarriedChanges, baseCommit }: IWorktree,
  { ours, changes, scratch }: { ours: string; changes: IChange[]; scratch: string },
): Promise<ICarriedFile[]> {
  if (!hasCarriedChanges) return [];
  const byPath = (list: IChange[]): Map<string, IChange> => new Map(list.map((each) => [each.path, each]));
  const merges = byPath(changes);
  const staged = byPath(await listStaged(repository, ours, []));
  const candidates = (await listChanges(repository, `${baseCommit}^`, baseCommit, [])).filter(
    ({ path, oldMode, newMode, newObject }) =>
      ![oldMode, newMode].includes(SUBMODULE) &&
      (newMode === ABSENT) === (statsOf(repository, path) === null) &&
      !statsOf(repository, path)?.isDirectory() &&
      (staged.get(path)?.newObject ?? newObject) === newObject,
  );
  return (await findApplied(repository, candidates, scratch)).flatMap((carried): ICarriedFile[] => {
    const merged = merges.get(carried.path);
    const own = staged.get(carried.path);
    return merged ? [{ carried, merged, indexEntry: own ? newEntryOf(own) : oldEntryOf(merged) }] : [];
  });
}

/** Gives the files, and their index entries, their new versions. */
async function writeVersions(repository: Git, changes: IChange[]): Promise<void> {
  await repository.run(['update-index', '-z', '--index-info'], toInput(changes.map(newEntryOf)));
  for (const { path } of changes.filter(({ newMode }) => newMode === ABSENT))
    rmSync(onDisk(repository, path), { force: true });
  const present = changes.filter(({ newMode }) => newMode !== ABSENT).map(({ path }) => path);
  await repository.run(['checkout-index', '--force', '-u', '-z', '--stdin'], toInput(present));
}

/** Gives the carried files their merged content, which Git would otherwise refuse to write over them. */
export async function mergeCarried(repository: Git, files: ICarriedFile[]): Promise<void> {
  if (files.length > 0)
    await writeVersions(
      repository,
      files.map(({ merged }) => merged),
    );
}

/** Undoes `mergeCarried`. */
export async function restoreCarried(repository: Git, files: ICarriedFile[]): Promise<void> {
  if (files.length === 0) return;
  await writeVersions(
    repository,
    files.map(({ carried }) => carried),
  );
  await repository.run(['update-index', '-z', '--index-info'], toInput(files.map(({ indexEntry }) => indexEntry)));
}
