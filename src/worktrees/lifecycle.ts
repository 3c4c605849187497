import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { conflict, invalidRequest } from '../contracts/errors.ts';
import type { IWorktree } from '../contracts/worktrees.ts';
import { unlessMissing } from '../platform/files.ts';
import { gitDirectoryOf } from './checkout.ts';
import type { Git } from './git.ts';
import { refusal } from './refusal.ts';

// In each function, `repository` runs in the checkout that the worktree is made from.

export async function currentBranch(git: Git): Promise<string | null> {
  return (await git.textOrNull(['symbolic-ref', '-q', 'HEAD']))?.replace(/^refs\/heads\//, '') ?? null;
}

export function commitOf(git: Git, revision: string): Promise<string | null> {
  return git.textOrNull(['rev-parse', '-q', '--verify', `${revision}^{commit}`]);
}

export async function checkNewBranch(repository: Git, branch: string): Promise<void> {
  if (branch === 'HEAD' || (await repository.textOrNull(['check-ref-format', `refs/heads/${branch}`])) === null)
    throw invalidRequest(`Git does not allow a branch named "${branch}".`);
  if (await commitOf(repository, `refs/heads/${branch}`))
    throw conflict(`The branch ${branch} exists. Choose another.`);
}

/** Makes the worktree, unless it is there. `isNew` says that no agent has worked in it. */
export async function ensureWorktree(repository: Git, worktree: IWorktree, isNew: boolean): Promise<void> {
  const { path, workingDirectory, branch, baseCommit } = worktree;
  const gitDirectory = await gitDirectoryOf(repository, worktree);
  const isHalfMade = unlessMissing(() => readFileSync(join(gitDirectory, 'locked'), 'utf8'))?.trim() === 'initializing';
  if (isNew && isHalfMade) rmSync(path, { recursive: true, force: true });
  if (!existsSync(path)) {
    checkNotMoved(worktree, gitDirectory);
    const tip = await commitOf(repository, `refs/heads/${branch}`);
    if (!tip && !isNew)
      throw refusal(`The worktree ${path} and its branch ${branch} are both gone. Create a new thread.`);
    if (tip && isNew && tip !== baseCommit) throw refusal(`The branch ${branch} exists. Choose another.`);
    rmSync(gitDirectory, { recursive: true, force: true });
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // The state root may lie in the checkout.
    writeFileSync(join(dirname(path), '.gitignore'), '*\n');
    const source = tip ? [path, branch] : ['--no-track', '-b', branch, path, baseCommit];
    await repository.run(['worktree', 'add', '--quiet', ...source], { runsHooks: true });
  }
  // The workspace may be a folder that no commit has.
  mkdirSync(workingDirectory, { recursive: true });
  checkInPlace(worktree);
}

export function checkInPlace({ workingDirectory }: IWorktree): void {
  if (unlessMissing(() => realpathSync(workingDirectory)) !== workingDirectory)
    throw refusal(
      `The worktree ${workingDirectory} is gone, or was replaced by a link. Close the thread and resume it, to have it made again from its branch.`,
    );
}

/** Git's record of a worktree that was moved belongs to the new folder, so it must not be made again or deleted. */
export function checkNotMoved({ path }: IWorktree, gitDirectory: string): void {
  const link = unlessMissing(() => readFileSync(join(gitDirectory, 'gitdir'), 'utf8'))?.trim();
  const place = link && dirname(resolve(gitDirectory, link));
  if (place && !existsSync(path) && existsSync(place))
    throw refusal(`The worktree ${path} was moved to ${place}. Move it back with "git worktree move".`);
}
