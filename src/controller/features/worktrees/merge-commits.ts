// Makes the commits of a merge. Each one that reaches the person's branch passes their hooks and their signing, whether
// the agent made it or we do.

import { commonDirectoryOf, identityFor, listCommits } from './checkout.ts';
import type { Git } from './git.ts';
import { CommitHooks, findHooks, type IProposedCommit } from './hooks.ts';
import type { IMergePlan, IMergeSource } from './merge-plan.ts';
import { copyObjects } from './object-store.ts';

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
  { worktree, repository, checkout, store, scratch }: IMergeSource,
  { preview, ours, head, workTree, tree }: IMergePlan,
  message: string,
): Promise<{ work: string; result: string }> {
  const { branch } = worktree;
  const commonDirectory = commonDirectoryOf(checkout);
  const isFastForward = (await repository.textOrNull(['merge-base', '--is-ancestor', ours, head])) !== null;
  if (workTree || !isFastForward)
    await copyObjects(store, commonDirectory, [tree, workTree ?? tree, `^${ours}^{tree}`, `^${head}^{tree}`], '--revs');
  const mustSign = (await repository.textOrNull(['config', '--bool', 'commit.gpgsign'])) === 'true';
  const git = repository.with(await identityFor(repository));
  const write = ({ tree, parents, message }: IProposedCommit, env: Record<string, string> = {}): Promise<string> =>
    git.text(['commit-tree', ...(mustSign ? ['-S'] : []), ...parents.flatMap((each) => ['-p', each]), tree], {
      input: message,
      env,
    });
  await using hooks = new CommitHooks(await findHooks(repository), git, checkout, scratch);
  const commit = async (proposed: IProposedCommit, onBranch: string): Promise<string> =>
    write({ ...proposed, message: await hooks.pass(proposed, onBranch, true) });

  // Commits that are already on one of the person's branches or a remote are neither checked nor signed.
  const others = [`--exclude=${branch}`, '--exclude=hq/*', '--exclude=hq-*', '--branches', '--remotes'];
  const signed = new Map<string, string>();
  for (const { id } of (await listCommits(repository, [head, `^${ours}`, '--not', ...others])).reverse()) {
    const own = await readCommit(repository, id);
    await hooks.pass(own, branch, false);
    const parents = own.parents.map((each) => signed.get(each) ?? each);
    if (mustSign && (!own.isSigned || own.parents.some((each) => signed.has(each))))
      signed.set(id, await write({ ...own, parents }, own.author));
  }
  const tip = signed.get(head) ?? head;
  const work = workTree ? await commit({ tree: workTree, parents: [tip], message: `${message}\n` }, branch) : tip;
  const result = isFastForward
    ? work
    : await commit({ tree, parents: [ours, work], message: `Merge branch '${branch}'\n` }, preview.into ?? branch);
  return { work, result };
}
