// Finds the commits that depend on a worktree: those that its branch, its HEAD or its reflog would take with them.

import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { unlessMissing } from '../../../shared/node/files.ts';
import type { ICommitSummary, IWorktree } from '../../contracts/worktrees/worktrees.ts';
import { commitOf, currentBranch, listCommits } from './checkout.ts';
import type { Git } from './git.ts';
import { writingTo } from './object-store.ts';
import { findOwnSquash, hasSameChanges } from './squashes.ts';

const SNAPSHOT_SUBJECT = /^Work of thread \S+ so far$/;

/** The subject of the commit that copies a parent's uncommitted files for its child's worktree. */
export function snapshotSubject(parentName: string): string {
  return `Work of thread ${parentName} so far`;
}

/** The commits at which a worktree's HEAD was detached when it switched away. Only its reflog may hold them now. */
export function listAbandonedTips(gitDirectory: string): string[] {
  const reflog = unlessMissing(() => readFileSync(join(gitDirectory, 'logs/HEAD'), 'latin1')) ?? '';
  const moves = reflog.matchAll(/\tcheckout: moving from ([\da-f]{40,64}) to /g);
  return [...new Set([...moves].map(([, id = '']) => id))];
}

/** The commits of a worktree's branch whose work one of the targets has as a squash. */
async function findSquashedTips(
  scratch: Git,
  gitDirectory: string,
  branch: string,
  targets: string[],
): Promise<string[]> {
  const tip = await commitOf(scratch, `refs/heads/${branch}`);
  const found: (string | null)[] = [];
  for (const target of new Set(targets)) {
    if (!tip || !(await commitOf(scratch, target))) continue;
    const own = await findOwnSquash(scratch, gitDirectory, target);
    found.push(own !== tip && (await hasSameChanges(scratch, tip, target)) ? tip : own);
  }
  return found.filter((each) => each !== null);
}

/**
 * The worktree's own commits that the person's branch lacks, newest first. Commits that it started from, or left behind
 * on a detached HEAD, count too once no other ref holds them. Those that were squashed into it do not. `store` takes the
 * objects of trial merges.
 */
export async function listUnmerged(
  repository: Git,
  { branch, baseBranch, baseCommit }: IWorktree,
  gitDirectory: string,
  store: Git,
): Promise<ICommitSummary[]> {
  const tips = [`refs/heads/${branch}`, `worktrees/${basename(gitDirectory)}/HEAD`];
  // Only branches count as merge targets. The person's detached HEAD does not, since it keeps no commit for long.
  const targets = [await currentBranch(repository), baseBranch]
    .filter((each) => each !== null && each !== branch)
    .map((each) => `refs/heads/${each}`);
  const otherRefs = [`--exclude=${branch}`, '--branches', '--tags', '--remotes', 'HEAD'];
  const listExcept = (merged: string[]): Promise<[ICommitSummary[], ICommitSummary[]]> =>
    Promise.all([
      listCommits(repository, [...tips, '--not', baseCommit, ...targets, ...merged]),
      listCommits(repository, [...tips, ...listAbandonedTips(gitDirectory), '--not', ...merged, ...otherRefs]),
    ]);
  const all = await listExcept([]);
  const squashed =
    all.flat().length > 0 ? await findSquashedTips(writingTo(repository, store), gitDirectory, branch, targets) : [];
  const [own, unheld] = squashed.length > 0 ? await listExcept(squashed) : all;
  const ownIds = new Set(own.map(({ id }) => id));
  const isParentSnapshot = ({ id, subject }: ICommitSummary): boolean =>
    id === baseCommit && SNAPSHOT_SUBJECT.test(subject);
  return [...own, ...unheld.filter((commit) => !ownIds.has(commit.id) && !isParentSnapshot(commit))];
}
