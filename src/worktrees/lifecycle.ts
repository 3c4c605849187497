import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { conflict, invalidRequest } from '../contracts/errors.ts';
import type { IWorktree, IWorktreeStatus } from '../contracts/worktrees.ts';
import { unlessMissing } from '../platform/files.ts';
import { gitDirectoryOf, worktreeCheckout } from './checkout.ts';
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

export async function measureWork(
  repository: Git,
  worktree: IWorktree,
): Promise<Pick<IWorktreeStatus, 'isMissing'> & { uncommittedCount: number; unmergedCount: number }> {
  const { path, branch, baseCommit, baseBranch } = worktree;
  const isMissing = !existsSync(path);
  const { git, gitDirectory } = await worktreeCheckout(repository, worktree);
  const status = ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all', '--ignore-submodules=none'];
  const tips = [`refs/heads/${branch}`, `worktrees/${basename(gitDirectory)}/HEAD`];
  const merged = ['HEAD', baseCommit, ...(baseBranch ? [`refs/heads/${baseBranch}`] : [])];
  return {
    isMissing,
    uncommittedCount: isMissing ? 0 : (await git.fields(status)).length,
    unmergedCount: Number(
      await repository.text(['rev-list', '--count', '--ignore-missing', ...tips, '--not', ...merged, '--']),
    ),
  };
}

/** Safe to repeat after a crash. */
export async function removeWorktree(repository: Git, worktree: IWorktree, isForced: boolean): Promise<void> {
  const { path, branch } = worktree;
  const gitDirectory = await gitDirectoryOf(repository, worktree);
  if (!isForced) {
    const { uncommittedCount, unmergedCount } = await measureWork(repository, worktree);
    if (uncommittedCount + unmergedCount > 0)
      throw refusal(
        `${branch} has work that would be lost (uncommitted files: ${uncommittedCount}, unmerged commits: ${unmergedCount}). Merge it first, or drop it with --force.`,
      );
  }
  // Git also refuses one that is locked or has submodules, whose own commits we did not count.
  if (existsSync(path) && !isForced) await repository.run(['worktree', 'remove', path]);
  else for (const each of [path, gitDirectory]) await rm(each, { recursive: true, force: true });
  if (await commitOf(repository, `refs/heads/${branch}`)) await repository.run(['branch', '--quiet', '-D', branch]);
}
