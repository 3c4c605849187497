import { existsSync } from 'node:fs';
import type { IWorktree } from '../../contracts/worktrees/worktrees.ts';
import { commitOf, currentBranch, worktreeCheckout } from './checkout.ts';
import type { Repositories } from './repositories.ts';

/** The name that `git branch -m` gave a worktree's branch, or null. Only the reflog tells a rename from a switch. */
async function findNewName(repositories: Repositories, worktree: IWorktree): Promise<string | null> {
  const repository = repositories.of(worktree);
  const oldRef = `refs/heads/${worktree.branch}`;
  if (await commitOf(repository, oldRef)) return null;
  const name = await currentBranch((await worktreeCheckout(repository, worktree)).git);
  if (name === null || name === worktree.baseBranch) return null;
  const entries = await repository.lines(['reflog', 'show', '--format=%gs', `refs/heads/${name}`, '--']);
  return entries.some((entry) => entry.startsWith(`Branch: renamed ${oldRef} to `)) ? name : null;
}

/**
 * Gives a thread's worktree with its branch's present name, and records that name if it is new. A worktree that Git
 * cannot read is given unchanged, so that whatever uses it next reports the real cause.
 */
export async function followRenamedBranch(
  repositories: Repositories,
  threadId: string,
  worktree: IWorktree,
): Promise<IWorktree> {
  if (worktree.isRemoved || !existsSync(worktree.path)) return worktree;
  const branch = await findNewName(repositories, worktree).catch(() => null);
  if (branch === null) return worktree;
  await repositories.services.store.call('updateWorktree', { threadId, changes: { branch } });
  return { ...worktree, branch };
}
