// Git writes a merge's files first, then the index, then the branch. This module finds out how far a merge got in the
// person's checkout, and rolls back one that failed before its branch moved.

import { randomUUID } from 'node:crypto';
import { chmodSync, rmSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { ABSENT, type IChange, listStaged, newEntryOf, SUBMODULE } from './diff.ts';
import { type Git, gitRefusal, nameSome } from './git.ts';
import { onDisk, statsOf, toInput } from './paths.ts';
import { copyIndex } from './reading.ts';

/** The state of a merge's paths in the checkout, just before Git writes them. */
export interface IMergeBaseline {
  /** The commit at the tip of the branch that is merged into. */
  ours: string;
  changes: IChange[];
  files: Map<string, Stats | null>;
  staged: string;
}

/** The file or link at a path. Null when there is a folder, or nothing. */
export function fileAt(git: Git, path: string): Stats | null {
  const stats = statsOf(git, path);
  return stats?.isDirectory() ? null : stats;
}

/** The changes whose file has its new content or is missing. Git deletes a file just before it writes the new version. */
export async function findApplied(repository: Git, changes: IChange[], scratch: string): Promise<IChange[]> {
  const draft = join(scratch, randomUUID());
  const probe = repository.with({ GIT_INDEX_FILE: draft });
  try {
    await probe.run(['update-index', '-z', '--index-info'], toInput(changes.map(newEntryOf)));
    await probe.run(['update-index', '-q', '--refresh'], { answers: [1] });
    const differing = new Set(await probe.fields(['diff-files', '-z', '--name-only']));
    return changes.filter(({ path, oldMode, newMode }): boolean => {
      const isSubmodule = oldMode === SUBMODULE || newMode === SUBMODULE;
      const isMissing = !(isSubmodule ? statsOf(repository, path) : fileAt(repository, path));
      return isMissing || (newMode !== ABSENT && !differing.has(path));
    });
  } finally {
    rmSync(draft, { force: true });
  }
}

/** The staged entries at the merge's paths, as one string to compare. */
async function readStaged(repository: Git, ours: string, changes: IChange[]): Promise<string> {
  const paths = new Set(changes.map(({ path }) => path));
  const staged = await listStaged(repository, ours, []);
  return JSON.stringify(staged.filter(({ path }) => paths.has(path)));
}

export async function readBaseline(repository: Git, ours: string, changes: IChange[]): Promise<IMergeBaseline> {
  const files = new Map(changes.map(({ path }) => [path, fileAt(repository, path)]));
  return { ours, changes, files, staged: await readStaged(repository, ours, changes) };
}

/** Restores the files and index entries that a failed merge of `result` wrote. Throws if some of them stay changed. */
export async function rollBack(
  repository: Git,
  { ours, changes, files, staged }: IMergeBaseline,
  result: string,
  scratch: string,
): Promise<void> {
  const touched = changes.filter(({ path }): boolean => {
    const before = files.get(path);
    const now = fileAt(repository, path);
    return before?.ino !== now?.ino || before?.ctimeMs !== now?.ctimeMs;
  });
  const isIndexWritten = (await readStaged(repository, ours, changes)) !== staged;
  if (touched.length === 0 && !isIndexWritten) return;

  const applied = new Set(await findApplied(repository, touched, scratch));
  const gitDirectory = await repository.text(['rev-parse', '--absolute-git-dir']);
  // If Git never wrote the index, a copy is used, so that a rollback which fails too leaves nothing staged.
  await using copy = isIndexWritten ? null : await copyIndex({ git: repository, gitDirectory }, scratch);
  const git = copy?.git ?? repository;
  await git.run(['update-index', '-z', '--index-info'], toInput([...applied].map(newEntryOf)));
  await git.run(['update-index', '-q', '--refresh'], { answers: [1] });
  // This two-way merge is the inverse of the fast-forward. It keeps other staged work, and overwrites no edit.
  await git.run(['read-tree', '-m', '-u', '--no-recurse-submodules', result, ours]);
  for (const { path } of applied) {
    const before = files.get(path);
    if (before?.isFile() && fileAt(repository, path)?.isFile()) chmodSync(onDisk(repository, path), before.mode);
  }
  const unknown = touched.filter((change) => !applied.has(change)).map(({ path }) => path);
  if (unknown.length > 0) throw gitRefusal(`These match neither side of the merge: ${nameSome(unknown)}.`);
}
