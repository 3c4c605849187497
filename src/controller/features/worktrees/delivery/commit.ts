// Commits a worktree's files on its branch, under the person's hooks and signing.

import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { refusal } from '../../../contracts/worktrees/files-changes.ts';
import type { ICommitSummary } from '../../../contracts/worktrees/worktrees.ts';
import { commitOf, listCommits } from '../checkout.ts';
import { CommitWriter } from '../commit-writer.ts';
import { listChanges } from '../diff.ts';
import { type Git, nameSome } from '../git.ts';
import { type IMergeSource, leftOutRefusal, offBranchRefusal } from '../merge-plan.ts';
import { copyIndex, stageAll } from '../reading.ts';
import { isAncestor } from '../squashes.ts';

const MERGE_FILES = ['MERGE_HEAD', 'MERGE_MSG', 'MERGE_MODE', 'AUTO_MERGE'];

export async function listUnmergedPaths(git: Git): Promise<string[]> {
  const entries = await git.fields(['ls-files', '--unmerged', '-z']);
  return [...new Set(entries.map((entry) => entry.slice(entry.indexOf('\t') + 1)))];
}

/** Throws if a file that a merge changed on both sides still has conflict markers, or has not been dealt with. */
async function requireResolved({ checkout: { git } }: IMergeSource, tree: string, parents: string[]): Promise<void> {
  const [ours = [], theirs = []] = await Promise.all(
    parents.map(async (parent) =>
      (await git.run(['diff-tree', '-r', '-z', '--name-only', '-G^(<{7}|>{7}) ', parent, tree])).stdout
        .toString('latin1')
        .split('\0'),
    ),
  );
  const marked = ours.filter((path) => path !== '' && theirs.includes(path));
  if (marked.length > 0)
    throw refusal(`Nothing was committed. There are still conflict markers in ${nameSome(marked)}.`);
  // A binary file, or one that a side deleted, has no markers. Git notes in AUTO_MERGE how it left each file.
  const left = await git.textOrNull(['rev-parse', '-q', '--verify', 'AUTO_MERGE']);
  const changed = new Set(left ? await git.fields(['diff-tree', '-r', '-z', '--name-only', left, tree]) : []);
  const untouched = (await listUnmergedPaths(git)).filter((path) => !changed.has(path));
  if (untouched.length > 0)
    throw refusal(
      `Nothing was committed. The conflict in ${nameSome(untouched)} is as Git left it. Change the file, or keep it as it is with "git add" in ${git.directory}.`,
    );
}

/**
 * Commits what is uncommitted, which also finishes a merge whose conflicts have been resolved. Returns null if there is
 * nothing to commit. A refusal changes nothing.
 */
export async function commitWork(
  source: IMergeSource,
  getMessage: () => Promise<string>,
): Promise<ICommitSummary | null> {
  const { worktree, checkout, scratch } = source;
  const { git, gitDirectory } = checkout;
  const offBranch = await offBranchRefusal(checkout, worktree);
  if (offBranch) throw refusal(`Nothing was committed. ${offBranch}`);
  const [head = '', headTree = ''] = await git.lines(['rev-parse', 'HEAD', 'HEAD^{tree}']);
  const mergeHead = existsSync(join(gitDirectory, 'MERGE_HEAD')) ? await commitOf(git, 'MERGE_HEAD') : null;
  // A crash can leave the files of a merge that was already committed.
  const parents = mergeHead && !(await isAncestor(git, mergeHead, head)) ? [head, mergeHead] : [head];
  const endMerge = (): void => {
    for (const name of mergeHead ? MERGE_FILES : []) rmSync(join(gitDirectory, name), { force: true });
  };
  await using staged = await copyIndex(checkout, scratch);
  const tree = await stageAll(staged, checkout);
  const changes = await listChanges(git, headTree, tree, []);
  const leftOut = await leftOutRefusal(staged.git, parents.length > 1 ? [] : changes, source);
  if (leftOut) throw refusal(`Nothing was committed. ${leftOut}`);
  if (tree === headTree && parents.length === 1) {
    endMerge();
    return null;
  }
  if (parents.length > 1) await requireResolved(source, tree, parents);
  else if ((await git.text(['ls-files', '--unmerged'])) !== '')
    throw refusal(`Nothing was committed. ${worktree.path} has unresolved conflicts.`);
  const message =
    parents.length > 1
      ? readFileSync(join(gitDirectory, 'MERGE_MSG'), 'utf8')
          .replace(/^#.*\n?/gm, '')
          .trim()
      : await getMessage();
  await using writer = await CommitWriter.for(source, 'Nothing was committed');
  const id = await writer.commit({ tree, parents, message: `${message}\n` }, worktree.branch);
  // The index changes before the branch. A crash in between then leaves the work staged, instead of looking deleted.
  await git.run(['read-tree', '--reset', id]);
  await git.run(['update-ref', '-m', 'jg-agent-hq: commit', `refs/heads/${worktree.branch}`, id, head]);
  endMerge();
  return (await listCommits(git, ['--max-count=1', id]))[0] ?? null;
}
