import type { IActionCommandOf } from '../contracts/actions.ts';
import type { IWorktree } from '../contracts/worktrees.ts';
import { commitTree, commitWork, type ICheckout } from './checkout.ts';
import { type Git, nameSome } from './git.ts';
import { currentBranch } from './lifecycle.ts';
import { refusal } from './refusal.ts';

async function isAncestor(git: Git, older: string, newer: string): Promise<boolean> {
  return (await git.textOrNull(['merge-base', '--is-ancestor', older, newer])) !== null;
}

async function checkTarget(repository: Git, { baseBranch }: IWorktree, into: string | undefined): Promise<string> {
  const [current, wanted] = [await currentBranch(repository), into ?? baseBranch];
  if (current === null)
    throw refusal(`${repository.directory} has no branch checked out, so there is none to merge into.`);
  if (current !== (wanted ?? current))
    throw refusal(
      `${repository.directory} is on ${current}, and not on ${wanted}. Switch to that, or merge with --into ${current}.`,
    );
  return current;
}

/** Works the merge out in memory, so that a conflict touches no file. */
async function mergeCommit(
  repository: Git,
  ours: string,
  theirs: string,
  { branch }: IWorktree,
  target: string,
): Promise<string> {
  if (await isAncestor(repository, ours, theirs)) return theirs;
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ours, theirs];
  const { status, stdout } = await repository.run(args, { answers: [1, 129] });
  if (status === 129) throw refusal('This merge needs Git 2.38 or later.');
  const [tree = '', ...conflicts] = stdout.toString('latin1').split('\0').filter(Boolean);
  if (status === 1)
    throw refusal(
      `${branch} conflicts with ${target} in ${nameSome(conflicts)}. Neither was changed. Commit in the worktree and merge ${target} there, or have its agent do that, and then try again.`,
    );
  return commitTree(repository, tree, [ours, theirs], `Merge branch '${branch}'`);
}

/** Commits what is uncommitted in the worktree, and merges it into the checkout. Either both happen or neither. */
export async function merge(
  repository: Git,
  checkout: ICheckout,
  worktree: IWorktree,
  { into, message }: Pick<IActionCommandOf<'worktree-merge'>, 'into'> & { message: string },
  scratch: string,
): Promise<void> {
  const target = await checkTarget(repository, worktree, into);
  const unfinished = await checkout.git.textOrNull(['rev-parse', '-q', '--verify', 'MERGE_HEAD']);
  if (unfinished || (await checkout.git.text(['ls-files', '--unmerged'])) !== '')
    throw refusal(`A merge or a rebase is under way in ${worktree.path}. Finish it first.`);
  const { head, work } = await commitWork(checkout, scratch, message);
  const ours = await repository.text(['rev-parse', 'HEAD']);
  if (await isAncestor(repository, work, ours)) return;
  const result = await mergeCommit(repository, ours, work, worktree, target);
  // Git refuses this whole, if it would overwrite anything that is not committed.
  await repository
    .run(['merge', '--quiet', '--ff-only', '--no-autostash', '--no-overwrite-ignore', result], { runsHooks: true })
    .catch((error: Error) => Promise.reject(refusal(`Nothing was merged. ${error.message}`)));
  if (work === head) return;
  await checkout.git.run(['reset', '--quiet', work]).catch((cause: unknown): never => {
    throw new Error('The work was merged, and its own branch was not moved', { cause });
  });
}
