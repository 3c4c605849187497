import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { HqError } from '../../../shared/base/errors.ts';
import { listSome, refusal } from '../../contracts/worktrees/files-changes.ts';
import type {
  ICommitSummary,
  IRemovalPreview,
  IWorktree,
  IWorktreeStatus,
} from '../../contracts/worktrees/worktrees.ts';
import { notePathOf } from '../../system/worktree-notes.ts';
import { commitOf, currentBranch, type ICheckout, listCommits, worktreeCheckout } from './checkout.ts';
import { logPathOf } from './command-runs.ts';
import { digestOf } from './digest.ts';
import { type Git, readable } from './git.ts';
import { classifyIgnored, classifyWorktreeIgnored, type IIgnoredFiles, setUpFileTest } from './ignored-work.ts';
import { checkNotMoved, transitPathOf } from './lifecycle.ts';
import { listNested } from './nested.ts';
import { stampOf } from './paths.ts';
import { copyIndex, readStatus } from './reading.ts';
import type { Repositories } from './repositories.ts';
import { releasePorts } from './setup/ports.ts';
import { listUnmerged } from './unmerged.ts';

interface IWork {
  checkout: ICheckout;
  isMissing: boolean;
  /** The uncommitted paths, encoded as by `Git.fields`. */
  uncommitted: string[];
  commits: ICommitSummary[];
}

async function listUncommitted(checkout: ICheckout, scratch: string): Promise<string[]> {
  await using copy = await copyIndex(checkout, scratch);
  const [nested, status] = await Promise.all([listNested(copy.git), readStatus(copy.git, '--ignore-submodules=none')]);
  const strays = nested.filter(({ isRepository }) => !isRepository).map(({ path }) => `${path}/`);
  const isFromSetUp = setUpFileTest(checkout);
  const paths = status
    .map((entry) => entry.slice(3))
    .filter((path) => !checkout.privatePaths.has(path) || !isFromSetUp(path));
  return [...new Set([...paths, ...strays])];
}

async function findWork(repositories: Repositories, worktree: IWorktree): Promise<IWork> {
  const repository = repositories.of(worktree);
  const isMissing = !existsSync(worktree.path);
  const checkout = await worktreeCheckout(repository, worktree);
  checkNotMoved(worktree, checkout.gitDirectory);
  return {
    checkout,
    isMissing,
    uncommitted: isMissing ? [] : await listUncommitted(checkout, repositories.scratch),
    commits: await listUnmerged(
      repository,
      worktree,
      checkout.gitDirectory,
      repositories.scratchStoreOf(repository, checkout),
    ),
  };
}

export async function measureWork(
  repositories: Repositories,
  worktree: IWorktree,
): Promise<Pick<IWorktreeStatus, 'isMissing' | 'currentBranch' | 'uncommittedCount' | 'unmergedCount' | 'isMerged'>> {
  const { checkout, isMissing, uncommitted, commits } = await findWork(repositories, worktree);
  const tip = await commitOf(repositories.of(worktree), `refs/heads/${worktree.branch}`);
  return {
    isMerged: uncommitted.length === 0 && commits.length === 0 && tip !== null && tip !== worktree.baseCommit,
    isMissing,
    currentBranch: isMissing ? null : await currentBranch(checkout.git),
    uncommittedCount: uncommitted.length,
    unmergedCount: commits.length,
  };
}

interface INestedWork extends IIgnoredFiles {
  path: string;
  /** The commits that no remote has. */
  commits: string[];
}

/**
 * Lists a worktree's submodules and nested repositories, which are deleted with it, and the work in each that exists
 * nowhere else.
 */
async function findNestedWork(git: Git, prefix: string = ''): Promise<INestedWork[]> {
  const found: INestedWork[] = [];
  for (const nested of (await listNested(git)).filter(({ isRepository }) => isRepository)) {
    const inner = git.at(join(git.directory, readable(nested.path)));
    const path = `${prefix}${nested.path}/`;
    const commits = await listCommits(inner, ['HEAD', '--branches', 'refs/stash', '--not', '--remotes']);
    const { work, caches } = await classifyIgnored(inner);
    found.push({
      path,
      commits: commits.map(({ id }) => id),
      work: work.map((each) => path + each),
      caches: caches.map((each) => path + each),
    });
    found.push(...(await findNestedWork(inner, path)));
  }
  return found;
}

/** Works out what a removal would lose. The preview and the removal itself both start here. */
export async function planRemoval(
  repositories: Repositories,
  threadId: string,
  worktree: IWorktree,
): Promise<IRemovalPreview> {
  const { path, branch } = worktree;
  const holder = await repositories
    .of(worktree)
    .text(['for-each-ref', '--format=%(worktreepath)', `refs/heads/${branch}`]);
  const { checkout, isMissing, uncommitted, commits } = await findWork(repositories, worktree);
  if (![path, transitPathOf(path), ''].includes(holder))
    throw refusal(`${holder} has ${branch} checked out. Switch it to another branch first.`);
  const nested = isMissing ? [] : await findNestedWork(checkout.git);
  const classified = isMissing ? [] : [await classifyWorktreeIgnored(checkout), ...nested];
  const ignored = classified.flatMap(({ work }) => work);
  const caches = classified.flatMap((each) => each.caches).map(readable);
  const unpushed = nested.filter((each) => each.commits.length > 0);
  const lists = {
    uncommitted: uncommitted.map(readable),
    ignored: ignored.map(readable),
    repositories: unpushed.map((each) => readable(each.path)),
  };
  const isLocked = !isMissing && existsSync(join(checkout.gitDirectory, 'locked'));
  const losses = [
    uncommitted.length > 0 && `uncommitted files: ${listSome(lists.uncommitted)}`,
    commits.length > 0 && `unmerged commits: ${commits.length}`,
    ignored.length > 0 && `ignored files: ${listSome(lists.ignored)}`,
    unpushed.length > 0 && `commits that no remote has, in ${listSome(lists.repositories)}`,
    isLocked && 'the lock that "git worktree lock" put on it',
  ].filter(Boolean);
  const stamps = [...uncommitted, ...ignored].map((each) => [each, stampOf(checkout.git, each)]);
  return {
    kind: 'worktree-remove',
    threadId,
    digest: digestOf(
      'worktree-remove',
      threadId,
      stamps,
      commits,
      unpushed.map((each) => [each.path, each.commits]),
      isLocked,
    ),
    warnings:
      caches.length > 0 ? [`These ignored folders count as caches, and are deleted too: ${listSome(caches)}.`] : [],
    path,
    branch,
    ...lists,
    commits,
    caches,
    loss: losses.length > 0 ? `${branch} has work that would be lost (${losses.join('; ')}).` : null,
  };
}

/** Deletes a worktree and its branch. It is safe to repeat after a crash. */
export async function removeWorktree(repositories: Repositories, worktree: IWorktree): Promise<void> {
  const { path, branch } = worktree;
  const repository = repositories.of(worktree);
  const checkout = await worktreeCheckout(repository, worktree);
  const trash = transitPathOf(path);
  await rm(trash, { recursive: true, force: true });
  mkdirSync(dirname(trash), { recursive: true, mode: 0o700 });
  if (existsSync(path)) renameSync(path, trash);
  repositories.checkpoints.dropIndex(checkout);
  for (const each of [checkout.gitDirectory, trash, notePathOf(path), logPathOf(path)])
    await rm(each, { recursive: true, force: true });
  releasePorts(worktree);
  if (await commitOf(repository, `refs/heads/${branch}`))
    await repository.run(['branch', '--quiet', '-D', branch]).catch((error: Error): never => {
      throw new HqError(
        'JG_AGENT_HQ_GIT_FAILED',
        `The worktree's folder was deleted, but its branch could not be. Run the removal again. ${error.message}`,
      );
    });
}
