import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename } from 'node:path';
import type { IWorktree, IWorktreeStatus } from '../contracts/worktrees.ts';
import { gitDirectoryOf, type ICheckout, worktreeCheckout } from './checkout.ts';
import { checkNotMoved, commitOf, currentBranch } from './lifecycle.ts';
import { listNested } from './nested.ts';
import { copyIndex, readStatus } from './reading.ts';
import { refusal } from './refusal.ts';
import type { Repositories } from './repositories.ts';

async function countUncommitted(checkout: ICheckout, scratch: string): Promise<number> {
  await using copy = await copyIndex(checkout, scratch);
  const strays = (await listNested(copy.git)).filter(({ isRepository }) => !isRepository);
  return (await readStatus(copy.git, '--ignore-submodules=none')).length + strays.length;
}

export async function measureWork(
  repositories: Repositories,
  worktree: IWorktree,
): Promise<Pick<IWorktreeStatus, 'isMissing'> & { uncommittedCount: number; unmergedCount: number }> {
  const { path, branch, baseCommit, baseBranch } = worktree;
  const repository = repositories.of(worktree);
  const isMissing = !existsSync(path);
  const checkout = await worktreeCheckout(repository, worktree);
  checkNotMoved(worktree, checkout.gitDirectory);
  const tips = [`refs/heads/${branch}`, `worktrees/${basename(checkout.gitDirectory)}/HEAD`];
  // A detached HEAD keeps no commit for long.
  const keepers = [await currentBranch(repository), baseBranch].filter((each) => each !== null && each !== branch);
  const merged = [baseCommit, ...keepers.map((each) => `refs/heads/${each}`)];
  return {
    isMissing,
    uncommittedCount: isMissing ? 0 : await countUncommitted(checkout, repositories.scratch),
    unmergedCount: Number(
      await repository.text(['rev-list', '--count', '--ignore-missing', ...tips, '--not', ...merged, '--']),
    ),
  };
}

/** Safe to repeat after a crash. */
export async function removeWorktree(
  repositories: Repositories,
  worktree: IWorktree,
  isForced: boolean,
): Promise<void> {
  const { path, branch } = worktree;
  const repository = repositories.of(worktree);
  const gitDirectory = await gitDirectoryOf(repository, worktree);
  checkNotMoved(worktree, gitDirectory);
  const holder = await repository.text(['for-each-ref', '--format=%(worktreepath)', `refs/heads/${branch}`]);
  if (holder !== '' && holder !== path)
    throw refusal(`${holder} has ${branch} checked out. Switch it to another branch first.`);
  if (!isForced) {
    const { uncommittedCount, unmergedCount } = await measureWork(repositories, worktree);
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
