import { randomUUID } from 'node:crypto';
import { copyFile, mkdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import type { ICheckout } from './checkout.ts';
import { type Git, toField } from './git.ts';
import { isAtOrUnder, toInput } from './paths.ts';

/** A checkout with a private Git index, so that staging in it leaves the person's index alone. */
export interface IPrivateIndex extends AsyncDisposable {
  index: string;
  /** Runs Git with the private index. */
  git: Git;
}

/**
 * Copies the real index for its stat cache, and clears the flags that make Git overlook a file. The original is
 * untouched.
 */
export async function copyIndex(
  { git: own, gitDirectory }: Pick<ICheckout, 'git' | 'gitDirectory'>,
  scratch: string,
): Promise<IPrivateIndex> {
  const real = join(gitDirectory, 'index');
  const index = join(scratch, randomUUID());
  const git = own.with({ GIT_INDEX_FILE: index });
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  const stats = await stat(real).catch(() => null);
  // Git rereads a file that is as new as its index. A copy with a later time would hide such a change.
  if (stats) await copyFile(real, index).then(() => utimes(index, stats.atime, Math.floor(stats.mtimeMs / 1000)));
  const entries = await git.fields(['ls-files', '-v', '-z']);
  const tagged = (tag: RegExp): string[] => entries.filter((each) => tag.test(each)).map((each) => each.slice(2));
  const assumed = tagged(/^[a-z]/);
  const skipped = tagged(/^s/i);
  if (assumed.length > 0) await git.run(['update-index', '--no-assume-unchanged', '-z', '--stdin'], toInput(assumed));
  // A sparse checkout marks the files that it leaves out, and Git itself unmarks any that is there.
  if (skipped.length > 0 && (await git.textOrNull(['config', '--bool', 'core.sparseCheckout'])) !== 'true')
    await git.run(['update-index', '--no-skip-worktree', '-z', '--stdin'], toInput(skipped));
  return { index, git, [Symbol.asyncDispose]: () => rm(index, { force: true }) };
}

/** Runs `git status`. Each entry is two status letters, a space and a path. */
export function readStatus(git: Git, ...options: string[]): Promise<string[]> {
  return git.fields(['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', ...options]);
}

/** Adds to the index all that `git add --all` would, but for the private paths, and gives the tree that a commit would have. */
export async function stageAll({ git }: IPrivateIndex, { pathspecs, privatePaths }: ICheckout): Promise<string> {
  const excluded = pathspecs.filter((each) => each.startsWith(':(exclude')).map(toField);
  const paths = toInput(['.', ...excluded, ...[...privatePaths].map((path) => `:(exclude,literal)${path}`)]);
  const options = ['--all', '--sparse', '--ignore-errors', '--pathspec-from-file=-', '--pathspec-file-nul'];
  // Status 1 means that Git skipped something, such as an unreadable file or a nested repository with no commit.
  await git.run(['add', ...options], { ...paths, answers: [1] });
  const forced =
    privatePaths.size > 0
      ? (await git.fields(['ls-files', '-z'])).filter((path) => isAtOrUnder(path, privatePaths))
      : [];
  if (forced.length > 0) await git.run(['update-index', '--force-remove', '-z', '--stdin'], toInput(forced));
  return git.text(['write-tree']);
}
