// Makes worktrees. In each function, `repository` runs in the checkout that the worktree is made from.

import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { conflict, invalidRequest } from '../../../shared/base/errors.ts';
import { unlessMissing, writePrivateFile } from '../../../shared/node/files.ts';
import { refusal } from '../../contracts/worktrees/files-changes.ts';
import type { IWorktree } from '../../contracts/worktrees/worktrees.ts';
import { commitOf, commonDirectoryOf, type ICheckout, listCommits, worktreeCheckout } from './checkout.ts';
import type { Git } from './git.ts';
import { findHooks } from './hooks.ts';
import { recordingSetUpFiles } from './ignored-work.ts';
import { addCopied, readCopied } from './private-files.ts';
import { shareFilterKeys } from './trial-checkout.ts';
import { listAbandonedTips } from './unmerged.ts';

const REOPEN = 'Close the thread and resume it, to have it made again from its branch.';

export async function checkNewBranch(repository: Git, branch: string): Promise<void> {
  if (branch === 'HEAD' || (await repository.textOrNull(['check-ref-format', `refs/heads/${branch}`])) === null)
    throw invalidRequest(`Git does not allow a branch named "${branch}".`);
  if (await commitOf(repository, `refs/heads/${branch}`))
    throw conflict(`The branch ${branch} exists. Choose another.`);
}

/** Makes the folder that holds a project's worktrees. */
export function ensureFolderFor(path: string): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  // Have Git ignore this folder, since it may lie inside a checkout.
  writeFileSync(join(dirname(path), '.gitignore'), '*\n');
}

/** Where a worktree is kept while it is created, moved or deleted, so that its real path never holds a partial one. */
export function transitPathOf(path: string): string {
  return join(dirname(path), '.transit', basename(path));
}

/** Points Git's record of a worktree and the worktree at each other. */
export function linkWorktree(path: string, gitDirectory: string): void {
  writeFileSync(join(gitDirectory, 'gitdir'), `${join(path, '.git')}\n`);
  if (existsSync(path)) writePrivateFile(join(path, '.git'), `gitdir: ${gitDirectory}\n`);
}

/** Detects the lock that a killed `git worktree add` leaves. The files that it had not written would look deleted. */
function isHalfMade(gitDirectory: string): boolean {
  return unlessMissing(() => readFileSync(join(gitDirectory, 'locked'), 'utf8'))?.trim() === 'initializing';
}

/** Puts each commit that was made on a detached HEAD on a branch, before Git's record of the worktree is deleted. */
async function keepDetachedCommits(
  repository: Git,
  { path, branch }: IWorktree,
  gitDirectory: string,
): Promise<string[]> {
  const warnings: string[] = [];
  for (const revision of [`worktrees/${basename(path)}/HEAD`, ...listAbandonedTips(gitDirectory).reverse()]) {
    const [tip] = await listCommits(repository, [revision, '--not', '--branches', '--tags', '--remotes']);
    if (!tip) continue;
    const keeper = `${branch}-detached-${tip.id.slice(0, 8)}`;
    await repository.run(['branch', keeper, tip.id]);
    warnings.push(`The commits that it had on no branch are on ${keeper}.`);
  }
  return warnings;
}

async function make(repository: Git, checkout: ICheckout, worktree: IWorktree, isNew: boolean): Promise<string[]> {
  const { path, branch, baseCommit } = worktree;
  const { gitDirectory } = checkout;
  const draft = transitPathOf(path);
  rmSync(draft, { recursive: true, force: true });
  checkNotMoved(worktree, gitDirectory);
  const tip = await commitOf(repository, `refs/heads/${branch}`);
  if (!tip && !isNew)
    throw refusal(`The worktree ${path} and its branch ${branch} are both gone. Create a new thread.`);
  if (tip && isNew && tip !== baseCommit && !existsSync(gitDirectory))
    throw refusal(`The branch ${branch} exists. Choose another.`);
  const warnings =
    existsSync(gitDirectory) && !isHalfMade(gitDirectory)
      ? await keepDetachedCommits(repository, worktree, gitDirectory)
      : [];
  rmSync(gitDirectory, { recursive: true, force: true });
  ensureFolderFor(path);
  const source = tip ? [draft, branch] : ['--no-track', '-b', branch, draft, baseCommit];
  await repository.run(['worktree', 'add', '--quiet', '--no-checkout', ...source]);
  shareFilterKeys(commonDirectoryOf(checkout), gitDirectory);
  if (worktree.sourcePath) addCopied(gitDirectory, readCopied(join(gitDirectory, '..', basename(worktree.sourcePath))));
  const files = repository.at(draft);
  // With 0, Git writes files on every core.
  const workers = (await repository.textOrNull(['config', 'checkout.workers'])) ?? '0';
  await files.run(['reset', '--quiet', '--hard', '--no-recurse-submodules'], {
    settings: [`checkout.workers=${workers}`],
  });
  if (isNew && worktree.startTree) {
    await files.run(['read-tree', '--reset', '-u', '--no-recurse-submodules', worktree.startTree]);
    await files.run(['reset', '--quiet']);
  }
  writeFileSync(join(gitDirectory, 'gitdir'), `${join(path, '.git')}\n`);
  renameSync(draft, path);

  const head = tip ?? baseCommit;
  const hook = (await findHooks(repository))('post-checkout');
  if (hook)
    await recordingSetUpFiles(checkout, () =>
      repository
        .at(path)
        .runHook(hook, ['0'.repeat(head.length), head, '1'])
        .catch((error: Error) => warnings.push(error.message)),
    );
  return warnings;
}

/**
 * Creates the worktree and returns warnings, or returns null if it exists. `isNew` means that no agent has worked in
 * it.
 */
export async function ensureWorktree(
  repository: Git,
  worktree: IWorktree,
  isNew: boolean,
  beforeMaking: () => Promise<void>,
): Promise<string[] | null> {
  const { path, workingDirectory } = worktree;
  const checkout = await worktreeCheckout(repository, worktree);
  const warnings: string[] = [];
  if (existsSync(path) && isHalfMade(checkout.gitDirectory)) {
    const aside = `${path}-half-made-${Date.now()}`;
    renameSync(path, aside);
    warnings.push(`Its checkout had been cut off, so it was made again. The files that it had are in ${aside}.`);
  }
  const isMissing = !existsSync(path);
  if (isMissing) await beforeMaking();
  if (isMissing) warnings.push(...(await make(repository, checkout, worktree, isNew)));
  // Create the working directory, since the workspace may be a folder that is in no commit.
  mkdirSync(workingDirectory, { recursive: true });
  checkInPlace(worktree);
  return isMissing ? warnings : null;
}

export function checkInPlace({ workingDirectory }: IWorktree): void {
  if (unlessMissing(() => realpathSync(workingDirectory)) !== workingDirectory)
    throw refusal(`The worktree ${workingDirectory} is gone, or was replaced by a link. ${REOPEN}`);
}

export function checkFullyMade({ path }: IWorktree, gitDirectory: string): void {
  if (isHalfMade(gitDirectory)) throw refusal(`The checkout of the worktree ${path} was cut off. ${REOPEN}`);
}

/**
 * Throws if the worktree was moved. Git's record then belongs to the new folder, and must not be recreated or deleted.
 */
export function checkNotMoved({ path }: IWorktree, gitDirectory: string): void {
  const link = unlessMissing(() => readFileSync(join(gitDirectory, 'gitdir'), 'utf8'))?.trim();
  const place = link && dirname(resolve(gitDirectory, link));
  if (place && place !== transitPathOf(path) && !existsSync(path) && existsSync(place))
    throw refusal(`The worktree ${path} was moved to ${place}. Move it back with "git worktree move".`);
}
