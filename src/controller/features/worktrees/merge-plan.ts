// Works out what a merge would do, writing nothing to the person's repository. The diff of a worktree, the preview and the
// merge itself all start here.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { IMergePreview, IWorktree } from '../../contracts/worktrees/worktrees.ts';
import { findCarried, type ICarriedFile } from './carried-changes.ts';
import { commitOf, currentBranch, draftCommit, type ICheckout, listCommits } from './checkout.ts';
import { ABSENT, compareTrees, type IChange, listChanges, newEntryOf, oldEntryOf, SUBMODULE } from './diff.ts';
import { digestOf } from './digest.ts';
import { type Git, nameSome, readable } from './git.ts';
import { setUpFileTest } from './ignored-work.ts';
import { listNested } from './nested.ts';
import { writingTo } from './object-store.ts';
import { fileAt, findApplied } from './partial-merge.ts';
import { hasFile, isAtOrUnder, parentsOf, statsOf } from './paths.ts';
import { committedPrivateRefusal } from './private-files.ts';
import { copyIndex, readStatus, stageAll } from './reading.ts';
import { findOwnSquash } from './squashes.ts';

/**
 * A file of this name in a worktree's Git directory marks a merge that was interrupted while writing the person's
 * files.
 */
export const MERGE_MARK = 'HQ_MERGING';

export interface IMergeSource {
  threadId: string;
  worktree: IWorktree;
  /** Runs Git in the checkout into which the work is merged. */
  repository: Git;
  checkout: ICheckout;
  /** The scratch repository that stores the preview's objects, and can read those of the real one. */
  store: Git;
  scratch: string;
}

export interface IMergePlan {
  preview: IMergePreview;
  /** The commit at the tip of the target branch. `head` is the one at the tip of the worktree's branch. */
  ours: string;
  head: string;
  /** The tree of the worktree's files, or null when all of them are committed. */
  workTree: string | null;
  /** The tree that the target branch will have after the merge. */
  tree: string;
  /** How the merge changes the target branch's files. */
  changes: IChange[];
  /** After an interrupted merge, the `--index-info` lines that bring the checkout's index in line with its files. */
  resumedEntries: string[];
  /** The person's uncommitted files that the merge may replace, since the worktree started from them. */
  carried: ICarriedFile[];
}

function targetRefusal(repository: Git, current: string | null, wanted: string | null): string | null {
  if (current === null) return `${repository.directory} has no branch checked out, so there is none to merge into.`;
  if (current === wanted) return null;
  return `${repository.directory} is on ${current}, and not on ${wanted}. Switch to that, or merge with --into ${current}.`;
}

/** Refuses a worktree that is off its branch, since commits that are not the thread's would be merged or moved. */
export async function offBranchRefusal({ git }: ICheckout, { path, branch }: IWorktree): Promise<string | null> {
  const current = await currentBranch(git);
  if (current === branch) return null;
  return `${path} is on ${current ?? 'no branch, as during a rebase'}, and not on ${branch}. Bring it back to that, or merge by hand.`;
}

async function midMergeRefusal({ git, gitDirectory }: ICheckout, { path }: IWorktree): Promise<string | null> {
  const isUnfinished =
    existsSync(join(gitDirectory, 'MERGE_HEAD')) || (await git.text(['ls-files', '--unmerged'])) !== '';
  return isUnfinished ? `A merge is under way in ${path}. Finish it first, as "worktree commit" does.` : null;
}

/**
 * Refuses work that a commit would omit. A commit only points to a nested repository, whose content may exist nowhere
 * else.
 */
export async function leftOutRefusal(
  staged: Git,
  changes: IChange[],
  { worktree: { branch }, checkout }: IMergeSource,
): Promise<string | null> {
  const changed = new Set(changes.map(({ path }) => path));
  const [nested, status] = await Promise.all([listNested(staged), readStatus(staged, '--ignore-submodules=none')]);
  const left = new Set([
    ...nested.filter(({ path, isRepository }) => !isRepository || changed.has(path)).map(({ path }) => path),
    ...status
      .filter((entry) => entry[1] !== ' ')
      .map((entry) => entry.slice(3))
      .filter((path) => !isAtOrUnder(path, checkout.privatePaths)),
  ]);
  if (left.size === 0) return null;
  return `A commit would leave out the work in ${nameSome([...left])}. Git takes no file from a submodule or a nested repository, and none that it cannot read. Deal with those, or merge ${branch} by hand.`;
}

/** Git refuses to merge into a checkout whose own merge or cherry-pick is unfinished. */
async function unfinishedRefusal(repository: Git): Promise<string | null> {
  const gitDirectory = await repository.text(['rev-parse', '--absolute-git-dir']);
  const isUnfinished = ['MERGE_HEAD', 'CHERRY_PICK_HEAD'].some((name) => existsSync(join(gitDirectory, name)));
  return isUnfinished ? `A merge or a cherry-pick is under way in ${repository.directory}. Finish it first.` : null;
}

/** Names the person's files that `pending` would overwrite. Git checks this again as it merges. */
async function overwriteRefusal(repository: Git, changes: IChange[], pending: IChange[]): Promise<string | null> {
  if (pending.length === 0) return null;
  const status = await readStatus(repository, '--untracked-files=no', '--ignore-submodules=all');
  const uncommitted = new Set(status.map((entry) => entry.slice(3)));
  const deleted = new Set(changes.filter(({ newMode }) => newMode === ABSENT).map(({ path }) => path));
  const obstaclesOf = ({ path, oldMode, newMode }: IChange): string[] => {
    if (uncommitted.has(path)) return [path];
    if (oldMode !== ABSENT) return [];
    const filesAbove = parentsOf(path).filter((parent) => fileAt(repository, parent));
    if (filesAbove.length > 0) return filesAbove.filter((each) => !deleted.has(each));
    return newMode !== SUBMODULE && hasFile(repository, path, deleted) ? [path] : [];
  };
  const paths = [...new Set(pending.flatMap(obstaclesOf))];
  if (paths.length === 0) return null;
  return `What you have not committed in ${repository.directory} would be overwritten: ${nameSome(paths)}. Commit, stash or move it first.`;
}

/** The paths of content that enters the target's history with `head`, other than those that the diff adds or modifies. */
async function findHistoryOnly(
  repository: Git,
  { ours, head, tree, changes }: Pick<IMergePlan, 'ours' | 'head' | 'tree' | 'changes'>,
): Promise<string[]> {
  const revisions = [head, `^${ours}`, `^${ours}^{tree}`, `^${tree}`];
  const { stdout } = await repository.run(['rev-list', '--objects', '--filter=object:type=blob', ...revisions, '--']);
  const shown = new Set(changes.filter(({ newMode }) => newMode !== ABSENT).map(({ path }) => path));
  const paths = [...stdout.toString('latin1').matchAll(/^\w+ (.+)$/gm)].map(([, path = '']) => path);
  return [...new Set(paths)].filter((path) => !shown.has(path)).sort();
}

/** Merges in memory, so that a conflict touches no file. Returns the merged tree or a refusal. */
export async function mergeTrees(
  git: Git,
  ours: string,
  theirs: string,
): Promise<{ tree: string } | { conflicts: string[] } | { refusal: string }> {
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ours, theirs];
  const { status, stdout } = await git.run(args, { answers: [1, 129] });
  if (status === 129) return { refusal: 'A merge of branches that have diverged needs Git 2.38 or later.' };
  const [tree = '', ...conflicts] = stdout.toString('latin1').split('\0').filter(Boolean);
  return status === 0 ? { tree } : { conflicts };
}

export async function planMerge(
  source: IMergeSource,
  { into: chosen, squash: isSquash = false }: { into?: string | undefined; squash?: boolean | undefined },
): Promise<IMergePlan> {
  const { threadId, worktree, checkout, store, scratch } = source;
  const { branch, baseBranch, baseCommit } = worktree;
  const repository = writingTo(source.repository, store);
  const current = await currentBranch(repository);
  const into = chosen ?? baseBranch ?? current;
  const target = into === null ? null : await commitOf(repository, `refs/heads/${into}`);
  const ours = target ?? (await commitOf(repository, 'HEAD')) ?? baseCommit;

  await using staged = await copyIndex({ ...checkout, git: writingTo(checkout.git, store) }, scratch);
  const [head = '', headTree, ourTree = ''] = await checkout.git.lines([
    'rev-parse',
    'HEAD',
    'HEAD^{tree}',
    `${ours}^{tree}`,
  ]);
  const files = await stageAll(staged, checkout);
  const workTree = files === headTree ? null : files;
  // After an earlier squash, only the work since then is merged. A stand-in commit with both as parents tells Git that.
  const squashed = await findOwnSquash(repository, checkout.gitDirectory, ours);
  const known = squashed ? await draftCommit(repository, ourTree, [ours, squashed], 'Preview') : ours;
  const base = await repository.textOrNull(['merge-base', known, head]);
  let merged: Awaited<ReturnType<typeof mergeTrees>>;
  if (base === null) merged = { refusal: `${branch} and ${into} have no commit in common.` };
  else if (base === ours) merged = { tree: files };
  else
    merged = await mergeTrees(
      repository,
      known,
      workTree ? await draftCommit(repository, files, head, 'Preview') : head,
    );
  if ('conflicts' in merged)
    merged = {
      refusal: `${branch} conflicts with ${into} in ${nameSome(merged.conflicts)}. "worktree update --resolve" has its agent resolve that.`,
    };

  const from = 'tree' in merged ? ourTree : await repository.text(['rev-parse', `${base ?? baseCommit}^{tree}`]);
  const tree = 'tree' in merged ? merged.tree : files;
  const [changes, comparison, commits] = await Promise.all([
    listChanges(store, from, tree, []),
    compareTrees(store, from, tree, []),
    listCommits(repository, [head, `^${isSquash ? known : ours}`]),
  ]);
  const wasInterrupted = existsSync(join(checkout.gitDirectory, MERGE_MARK));
  const applied = new Set(wasInterrupted ? await findApplied(repository, changes, scratch) : []);
  const carried = await findCarried(repository, worktree, { ours, changes, scratch });
  const replaceable = new Set([...applied, ...carried.map((each) => each.merged)]);
  const pending = changes.filter((each) => !replaceable.has(each));
  const resumedEntries = [...applied]
    .filter((each) => !carried.some((file) => file.merged === each))
    .map((each) => (each.newMode === ABSENT || statsOf(repository, each.path) ? newEntryOf(each) : oldEntryOf(each)));
  const refusal =
    targetRefusal(repository, current, into) ??
    (target === null ? `${into} has no commit to merge into.` : null) ??
    (await offBranchRefusal(checkout, worktree)) ??
    (await midMergeRefusal(checkout, worktree)) ??
    (await leftOutRefusal(staged.git, changes, source)) ??
    (isSquash ? null : await committedPrivateRefusal(repository, checkout, [head, `^${ours}`])) ??
    (await unfinishedRefusal(repository)) ??
    ('refusal' in merged ? merged.refusal : await overwriteRefusal(repository, changes, pending));
  const historyOnly =
    commits.length > 0 && !isSquash ? await findHistoryOnly(repository, { ours, head, tree, changes }) : [];
  const warnings =
    historyOnly.length > 0
      ? [
          `The history of ${into} also gains content that the diff does not show, since it was committed and then deleted or reverted: ${nameSome(historyOnly)}.`,
        ]
      : [];
  const isFromSetUp = setUpFileTest(checkout);
  const leftOut = [...checkout.privatePaths].filter(
    (path) => statsOf(checkout.git, path)?.isFile() && !isFromSetUp(path),
  );
  if (leftOut.length > 0)
    warnings.push(
      `These come from private files of your checkout, so their changes are left out: ${nameSome(leftOut)}.`,
    );
  const digest = digestOf(
    'worktree-merge',
    threadId,
    into,
    'tree' in merged,
    changes,
    commits,
    ...(isSquash ? ['squash'] : []),
  );
  const isEmpty = changes.length === 0 && (commits.length === 0 || isSquash || head === squashed);
  const preview: IMergePreview = {
    kind: 'worktree-merge',
    threadId,
    digest,
    warnings,
    branch,
    into,
    commits,
    ...comparison,
    historyOnly: historyOnly.map(readable),
    isSquash,
    isEmpty,
    refusal,
  };
  return { preview, ours, head, workTree, tree, changes, resumedEntries, carried };
}
