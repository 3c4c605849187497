// Makes the commits of a merge. Each one that reaches the person's branch passes their hooks and their signing, whether
// the agent made it or we do.

import { commonDirectoryOf, listCommits } from './checkout.ts';
import { CommitWriter } from './commit-writer.ts';
import type { Git } from './git.ts';
import type { IProposedCommit } from './hooks.ts';
import type { IMergePlan, IMergeSource } from './merge-plan.ts';
import { copyObjects } from './object-store.ts';
import { isAncestor } from './squashes.ts';

interface IParsedCommit extends IProposedCommit {
  isSigned: boolean;
  author: Record<string, string>;
}

async function readCommit(git: Git, id: string): Promise<IParsedCommit> {
  const [header = '', message = ''] = (await git.run(['cat-file', 'commit', id])).stdout.toString().split(/\n\n(.*)/s);
  const values = (name: string): string[] =>
    header.split('\n').flatMap((line) => (line.startsWith(`${name} `) ? line.slice(name.length + 1) : []));
  const [, name = '', email = '', date = ''] = values('author')[0]?.match(/^(.*?) ?<(.*)> (.*)$/) ?? [];
  return {
    tree: values('tree')[0] ?? '',
    parents: values('parent'),
    message,
    isSigned: /^gpgsig/m.test(header),
    author: { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: `@${date}` },
  };
}

/**
 * Creates the merge's commits without moving a branch. Returns the new tips of the worktree's branch and of the target.
 */
export async function makeCommits(
  source: IMergeSource,
  { preview, ours, head, workTree, tree }: IMergePlan,
  message: string,
): Promise<{ work: string; result: string }> {
  const { worktree, repository, checkout, store } = source;
  const { branch } = worktree;
  const commonDirectory = commonDirectoryOf(checkout);
  const isFastForward = await isAncestor(repository, ours, head);
  if (workTree || !isFastForward)
    await copyObjects(store, commonDirectory, [tree, workTree ?? tree, `^${ours}^{tree}`, `^${head}^{tree}`], '--revs');
  await using writer = await CommitWriter.for(source, 'Nothing was merged');
  const into = preview.into ?? branch;
  const uncommitted = (tip: string): IProposedCommit => ({
    tree: workTree ?? tree,
    parents: [tip],
    message: `${message}\n`,
  });
  // A squash adds one commit to the target, so the hooks see no other.
  if (preview.isSquash)
    return {
      work: workTree ? await writer.write(uncommitted(head)) : head,
      result: await writer.commit({ tree, parents: [ours], message: `${message}\n` }, into),
    };

  // Commits that are already on one of the person's branches or a remote are neither checked nor signed.
  const others = [`--exclude=${branch}`, '--exclude=hq/*', '--exclude=hq-*', '--branches', '--remotes'];
  const signed = new Map<string, string>();
  for (const { id } of (await listCommits(repository, [head, `^${ours}`, '--not', ...others])).reverse()) {
    const own = await readCommit(repository, id);
    await writer.hooks.pass(own, branch, false);
    const parents = own.parents.map((each) => signed.get(each) ?? each);
    if (writer.mustSign && (!own.isSigned || own.parents.some((each) => signed.has(each))))
      signed.set(id, await writer.write({ ...own, parents }, own.author));
  }
  const tip = signed.get(head) ?? head;
  const work = workTree ? await writer.commit(uncommitted(tip), branch) : tip;
  const result = isFastForward
    ? work
    : await writer.commit({ tree, parents: [ours, work], message: `Merge branch '${branch}'\n` }, into);
  return { work, result };
}
