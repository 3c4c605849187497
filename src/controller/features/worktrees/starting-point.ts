// Decides which commit and which files a new worktree starts from.

import { invalidRequest } from '../../../shared/base/errors.ts';
import type { IWorktree, IWorktreeOption } from '../../contracts/worktrees/worktrees.ts';
import type { IPlace, IWorktreePlan } from '../../core/index.ts';
import { commitOf, currentBranch, draftCommit, type ICheckout, identityFor } from './checkout.ts';
import type { Git } from './git.ts';
import { copyIndex, stageAll } from './reading.ts';
import type { Repositories } from './repositories.ts';
import { findInstructionFiles } from './setup/included-files.ts';

export type IStartingPoint = Pick<
  IWorktreePlan,
  'baseCommit' | 'baseBranch' | 'startTree' | 'startRef' | 'sourcePath' | 'hasCarriedChanges'
>;

/** The commit that a checkout is at, and the tree of its files if some are uncommitted. The checkout stays as it is. */
export async function readWork(
  { scratch, services }: Repositories,
  given: ICheckout,
): Promise<{ head: string; tree: string | undefined }> {
  const instructions = await findInstructionFiles(given.git, services.registry.instructionFiles());
  const checkout = { ...given, privatePaths: new Set([...given.privatePaths, ...instructions]) };
  await using staged = await copyIndex(checkout, scratch);
  const tree = await stageAll(staged, checkout);
  const [head = '', headTree] = await checkout.git.lines(['rev-parse', 'HEAD', 'HEAD^{tree}']);
  return { head, tree: tree === headTree ? undefined : tree };
}

async function fromThread(repositories: Repositories, source: IPlace, own: ICheckout): Promise<IStartingPoint> {
  const checkout = await repositories.checkoutOf(source);
  if ((source.worktree?.repositoryRoot ?? checkout.git.directory) !== own.git.directory)
    throw invalidRequest(`Thread ${source.name} works in another repository than ${own.git.directory}.`);
  const { head, tree } = await readWork(repositories, checkout);
  return {
    baseCommit: head,
    startTree: tree,
    startRef: source.worktree?.startRef,
    sourcePath: source.worktree?.path,
    baseBranch: source.worktree ? source.worktree.baseBranch : await currentBranch(own.git),
  };
}

/** The full name of the branch that a worktree started from, while that exists, or else of the one that it merges into. */
export async function startingBranchOf(repository: Git, { startRef, baseBranch }: IWorktree): Promise<string | null> {
  return startRef && (await commitOf(repository, startRef)) ? startRef : baseBranch && `refs/heads/${baseBranch}`;
}

/** `own` is the person's checkout. */
export async function findStartingPoint(
  repositories: Repositories,
  own: ICheckout,
  { base, withChanges, fromThreadId }: Exclude<IWorktreeOption, boolean>,
): Promise<IStartingPoint> {
  const { git } = own;
  if ([base, withChanges, fromThreadId].filter(Boolean).length > 1)
    throw invalidRequest('A worktree starts from a base, from your uncommitted changes or from a thread. Choose one.');
  const [baseCommit, baseBranch] = await Promise.all([commitOf(git, base ?? 'HEAD'), currentBranch(git)]);
  if (!baseCommit)
    throw invalidRequest(
      base
        ? `${git.directory} has no commit "${base}".`
        : `${git.directory} has no commit for a worktree to start from. Make one first.`,
    );
  if (fromThreadId)
    return fromThread(repositories, await repositories.services.store.call('readOwnPlace', fromThreadId), own);
  const named = base && (await git.textOrNull(['rev-parse', '--symbolic-full-name', base]));
  if (named && /^refs\/(heads|remotes)\//.test(named)) return { baseCommit, baseBranch, startRef: named };
  if (!withChanges) return { baseCommit, baseBranch };
  if ((await git.text(['ls-files', '--unmerged'])) !== '')
    throw invalidRequest(
      `${git.directory} has unresolved conflicts, so a worktree cannot start from its changes. Resolve them first.`,
    );
  const { head, tree } = await readWork(repositories, own);
  if (!tree) return { baseCommit, baseBranch };
  const subject = `Carry over uncommitted work${baseBranch ? ` from ${baseBranch}` : ''}`;
  return {
    baseCommit: await draftCommit(git, tree, head, subject, await identityFor(git)),
    baseBranch,
    hasCarriedChanges: true,
  };
}
