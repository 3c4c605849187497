// Recognizes work that reached a branch as a squash, which leaves no link in Git's history.

import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { unlessMissing } from '../../../shared/node/files.ts';
import { commitOf, draftCommit } from './checkout.ts';
import type { Git } from './git.ts';

/** Each line of this file, in a worktree's Git directory, has the worktree's tip and the commit that it was squashed into. */
const SQUASH_FILE = 'HQ_SQUASHED';

export async function isAncestor(git: Git, ancestor: string, descendant: string): Promise<boolean> {
  return (await git.run(['merge-base', '--is-ancestor', ancestor, descendant], { answers: [1, 128] })).status === 0;
}

/** Notes a squash before its branch moves. The note counts only once the branch has `result`. */
export function noteSquash(gitDirectory: string, work: string, result: string): void {
  appendFileSync(join(gitDirectory, SQUASH_FILE), `\n${work} ${result}`);
}

/** The latest tip of the worktree that we squashed into `target`. Null if there is none. */
export async function findOwnSquash(repository: Git, gitDirectory: string, target: string): Promise<string | null> {
  const text = unlessMissing(() => readFileSync(join(gitDirectory, SQUASH_FILE), 'utf8')) ?? '';
  for (const [, work = '', result = ''] of [...text.matchAll(/^([\da-f]{40,64}) ([\da-f]{40,64})$/gm)].reverse())
    if ((await isAncestor(repository, result, target)) && (await commitOf(repository, work))) return work;
  return null;
}

/**
 * Whether `target` has all that `tip` changes, whoever squashed it: one of its commits has the same patch, or a merge would
 * change nothing. `scratch` must write its objects to a scratch store.
 */
export async function hasSameChanges(scratch: Git, tip: string, target: string): Promise<boolean> {
  const base = await scratch.textOrNull(['merge-base', target, tip]);
  if (base === null) return false;
  const [baseTree, tree = '', targetTree] = await scratch.lines([
    'rev-parse',
    ...[base, tip, target].map((each) => `${each}^{tree}`),
  ]);
  if (tree === baseTree || targetTree === baseTree) return false;
  const merged = await scratch.run(['merge-tree', '--write-tree', '--no-messages', target, tip], { answers: [1, 129] });
  if (merged.status === 0) return merged.stdout.toString().trim() === targetTree;
  // The target has changed the same lines again since.
  return (await scratch.text(['cherry', target, await draftCommit(scratch, tree, base, 'Squash')])).startsWith('-');
}
