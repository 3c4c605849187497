// Pushes a worktree's branch, without publishing or replacing anything that is not the thread's.

import { listSome, refusal } from '../../../contracts/worktrees/files-changes.ts';
import { listCommits } from '../checkout.ts';
import type { IMergeSource } from '../merge-plan.ts';
import { isAncestor } from '../squashes.ts';

export const NOT_PUSHED = 'Nothing was pushed.';

/** A remote, with the commit that each of its branches is at, by full name. */
export interface IRemoteBranches {
  name: string;
  tips: Map<string, string>;
}

export async function readRemote({ repository }: IMergeSource, name: string): Promise<IRemoteBranches> {
  const lines = await repository.lines(['ls-remote', '--heads', '--', name]);
  return { name, tips: new Map(lines.map((line) => line.split('\t').reverse() as [string, string])) };
}

/** Throws if a push would publish commits of the person's, or the uncommitted work that the worktree started from. */
export async function requireOnlyOwnWork(
  { worktree, checkout: { git } }: IMergeSource,
  { tips }: IRemoteBranches,
  base: string,
): Promise<void> {
  const published = [base, worktree.branch].flatMap((name) => tips.get(`refs/heads/${name}`) ?? []);
  const persons = [`refs/heads/${base}`, ...(worktree.sourcePath ? [] : [worktree.baseCommit])];
  const unpublished = await listCommits(git, ['HEAD', '--not', '--remotes', ...published]);
  const own = new Set(
    (await listCommits(git, ['HEAD', '--not', '--remotes', ...published, ...persons])).map(({ id }) => id),
  );
  const others = unpublished.filter(({ id }) => !own.has(id)).map(({ subject }) => JSON.stringify(subject));
  if (others.length > 0)
    throw refusal(
      `${NOT_PUSHED} That would also publish what you have not pushed: ${listSome(others)}. Push that first, or allow it with --with-mine.`,
      'needs-confirmation',
    );
}

/** Pushes `commit`. It replaces the remote's branch only if that is at one of the `replaceable` commits. */
export async function push(
  { repository, worktree: { branch } }: IMergeSource,
  { name, tips }: IRemoteBranches,
  commit: string,
  replaceable: (string | undefined)[],
): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const present = tips.get(ref);
  const lease = present && replaceable.includes(present) ? [`--force-with-lease=${ref}:${present}`] : [];
  if (present && lease.length === 0 && !(await isAncestor(repository, present, commit)))
    throw refusal(
      `${NOT_PUSHED} ${branch} on ${name} has commits that the worktree lacks. Run "git fetch ${name}", then "worktree update" with --from ${name}/${branch}.`,
    );
  await repository.run(['push', '--quiet', '--no-follow-tags', ...lease, '--', name, `${commit}:${ref}`], {
    runsHooks: true,
  });
}
