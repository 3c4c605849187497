import type { IActionCommandOf } from '../contracts/actions.ts';
import type { IWorktree } from '../contracts/worktrees.ts';
import { commitTree, commitWork, type ICheckout } from './checkout.ts';
import { listChanges } from './diff.ts';
import { type Git, nameSome } from './git.ts';
import { currentBranch } from './lifecycle.ts';
import { listNested } from './nested.ts';
import { type IReading, readFiles, readStatus } from './reading.ts';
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

/** Anything else would be merged in the thread's name, and moved by the commit of its work. */
async function checkSource(git: Git, { path, branch }: IWorktree): Promise<void> {
  const current = await currentBranch(git);
  if (current !== branch)
    throw refusal(
      `${path} is on ${current ?? 'no branch, as during a rebase'}, and not on ${branch}. Bring it back to that, or merge by hand.`,
    );
  const unfinished = await git.textOrNull(['rev-parse', '-q', '--verify', 'MERGE_HEAD']);
  if (unfinished || (await git.text(['ls-files', '--unmerged'])) !== '')
    throw refusal(`A merge is under way in ${path}. Finish it first.`);
}

/** A commit holds only a pointer to a nested repository, and what it points at may exist nowhere else. */
async function checkWhole({ git, tree }: IReading, { baseCommit, branch }: IWorktree): Promise<void> {
  const changed = new Set((await listChanges(git, baseCommit, tree, [])).map(({ path }) => path));
  const nested = (await listNested(git)).filter(({ path, isRepository }) => !isRepository || changed.has(path));
  const notAdded = (await readStatus(git, '--ignore-submodules=none')).filter((entry) => entry[1] !== ' ');
  const left = new Set([...nested.map(({ path }) => path), ...notAdded.map((entry) => entry.slice(3))]);
  if (left.size > 0)
    throw refusal(
      `Nothing was merged, since a commit would leave out the work in ${nameSome([...left])}. Git takes no file from a submodule or a nested repository, and none that it cannot read. Deal with those, or merge ${branch} by hand.`,
    );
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
  await checkSource(checkout.git, worktree);
  await using reading = await readFiles(checkout, scratch);
  await checkWhole(reading, worktree);
  const { head, work } = await commitWork(checkout.git, reading.tree, message);
  const ours = await repository.text(['rev-parse', 'HEAD']);
  if (await isAncestor(repository, work, ours)) return;
  const result = await mergeCommit(repository, ours, work, worktree, target);
  // Git refuses this whole, if it would overwrite anything that is not committed.
  await repository
    .run(['merge', '--quiet', '--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore', result], {
      runsHooks: true,
    })
    .catch((error: Error) => Promise.reject(refusal(`Nothing was merged. ${error.message}`)));
  if (work === head) return;
  await checkout.git.run(['reset', '--quiet', work]).catch((cause: unknown): never => {
    throw new Error('The work was merged, and its own branch was not moved', { cause });
  });
}
