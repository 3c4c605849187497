// The files that set-up copied into a worktree, such as `.env`. They stay out of every diff, checkpoint and commit, even
// where no `.gitignore` names them. Their paths are encoded as by `Git.fields`, and listed in the worktree's Git directory.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing, writePrivateFile } from '../../../shared/node/files.ts';
import { type Git, nameSome } from './git.ts';
import { isAtOrUnder } from './paths.ts';

const LIST_FILE = 'hq-copied.json';

export function readPrivatePaths(gitDirectory: string): string[] {
  return JSON.parse(unlessMissing(() => readFileSync(join(gitDirectory, LIST_FILE), 'utf8')) || '[]');
}

export function addPrivatePaths(gitDirectory: string, paths: string[]): void {
  writePrivateFile(
    join(gitDirectory, LIST_FILE),
    JSON.stringify([...new Set([...readPrivatePaths(gitDirectory), ...paths])]),
  );
}

/** The copied paths that the person has not committed since. One that they have is an ordinary file from then on. */
export async function findPrivatePaths(
  repository: Git,
  gitDirectory: string,
  baseBranch: string | null,
): Promise<ReadonlySet<string>> {
  const copied = readPrivatePaths(gitDirectory);
  const asked = copied.filter((path) => !/[\r\n]/.test(path));
  if (asked.length === 0) return new Set(copied);
  const revisions = ['HEAD', ...(baseBranch ? [`refs/heads/${baseBranch}`] : [])];
  const input = Buffer.from(asked.flatMap((path) => revisions.map((each) => `${each}:${path}\n`)).join(''), 'latin1');
  const types = await repository.lines(['cat-file', '--batch-check=%(objecttype)'], { input });
  const isTracked = (index: number): boolean =>
    revisions.some((_each, at) => !types[index * revisions.length + at]?.endsWith(' missing'));
  const tracked = new Set(asked.filter((_path, index) => isTracked(index)));
  return new Set(copied.filter((path) => !tracked.has(path)));
}

/** Says why the commits that `git log` finds with these arguments must not leave the worktree. Null if they may. */
export async function committedPrivateRefusal(
  repository: Git,
  privatePaths: ReadonlySet<string>,
  revisions: string[],
): Promise<string | null> {
  if (privatePaths.size === 0) return null;
  const options = ['--format=', '--name-only', '-z', '--no-renames', '--cc', '--diff-filter=d'];
  const paths = await repository.fields(['log', ...options, ...revisions, '--']);
  const found = [...new Set(paths.map((path) => path.replace(/^\n+/, '')))].filter((path) =>
    isAtOrUnder(path, privatePaths),
  );
  if (found.length === 0) return null;
  return `A commit of the worktree holds ${nameSome(found)}, which was copied from your checkout and may be secret. Take it out of the history, or merge with --squash, which leaves it out.`;
}
