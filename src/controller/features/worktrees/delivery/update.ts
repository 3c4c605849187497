// Merges the base branch into a worktree's branch.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { HqError } from '../../../../shared/base/errors.ts';
import type { IActionCommandOf } from '../../../contracts/threads/actions.ts';
import type { IWorktreeResult } from '../../../contracts/worktrees/delivery.ts';
import { refusal } from '../../../contracts/worktrees/files-changes.ts';
import { commitOf, currentBranch, draftCommit, identityFor, listCommits } from '../checkout.ts';
import { nameSome, readable } from '../git.ts';
import { type IMergeSource, mergeTrees } from '../merge-plan.ts';
import { writingTo } from '../object-store.ts';
import { copyIndex, stageAll } from '../reading.ts';
import { listSubmodules, provideSubmodules } from '../setup/submodules.ts';
import { startingBranchOf } from '../starting-point.ts';
import { commitWork, listUnmergedPaths } from './commit.ts';

async function listConflicts({ checkout }: IMergeSource): Promise<string[]> {
  return (await listUnmergedPaths(checkout.git)).map(readable);
}

/** The files in which `tip` conflicts with the worktree's, committed or not. Nothing is written to the repository. */
async function predictConflicts({ checkout, store, scratch }: IMergeSource, tip: string): Promise<string[]> {
  const git = writingTo(checkout.git, store);
  await using staged = await copyIndex({ ...checkout, git }, scratch);
  const merged = await mergeTrees(
    git,
    await draftCommit(git, await stageAll(staged, checkout), 'HEAD', 'Preview'),
    tip,
  );
  return 'conflicts' in merged ? merged.conflicts : [];
}

/** Commits what is uncommitted first, so that no conflict or crash can lose it. */
export async function updateWorktree(
  source: IMergeSource,
  { from: chosen, keepConflicts }: IActionCommandOf<'worktree-update'>,
  getMessage: () => Promise<string>,
): Promise<IWorktreeResult<'worktree-update'>> {
  const { worktree, repository, checkout } = source;
  const { git, gitDirectory } = checkout;
  const start = (await startingBranchOf(repository, worktree))?.replace(/^refs\/\w+\//, '');
  const from = chosen ?? start ?? (await currentBranch(repository)) ?? 'HEAD';
  const tip = (await commitOf(repository, `refs/heads/${from}`)) ?? (await commitOf(repository, from));
  if (!tip) throw refusal(`Nothing was updated. ${repository.directory} has no commit "${from}".`);
  const commitCount = (await listCommits(git, [tip, '^HEAD'])).length;
  const result = { kind: 'worktree-update', from, commitCount } as const;
  if (existsSync(join(gitDirectory, 'MERGE_HEAD'))) {
    if (keepConflicts) return { ...result, commit: null, conflicts: await listConflicts(source) };
    throw refusal(
      `Nothing was updated. A merge is under way in ${worktree.path}. "worktree commit" finishes it, and --resolve has the agent do so.`,
    );
  }
  if (commitCount === 0) return { ...result, commit: null, conflicts: [] };
  const conflicts = keepConflicts ? [] : await predictConflicts(source, tip);
  if (conflicts.length > 0)
    throw refusal(
      `Nothing was updated. ${from} conflicts with ${worktree.branch} in ${nameSome(conflicts)}. With --resolve the agent resolves that, and with --keep-conflicts you can.`,
      'needs-confirmation',
    );

  const commit = await commitWork(source, getMessage);
  const submodules = await listSubmodules(git);
  const options = [
    '--quiet',
    '--ff',
    '--commit',
    '--no-squash',
    '--no-edit',
    '--no-autostash',
    '--no-overwrite-ignore',
  ];
  const message = `Merge ${from} into ${worktree.branch}`;
  await git
    .run(['merge', ...options, '-m', message, tip], { env: await identityFor(git) })
    .catch(async (error: Error): Promise<void> => {
      if ((await listConflicts(source)).length > 0) return;
      throw refusal(
        `${from} was not merged${commit ? `, though the uncommitted work is now the commit ${commit.id.slice(0, 12)}` : ''}. ${error.message}`,
      );
    });
  await provideSubmodules(repository, checkout, submodules).catch((error: Error): never => {
    throw new HqError(
      'JG_AGENT_HQ_GIT_FAILED',
      `${from} was merged, but a submodule was not updated. ${error.message}`,
    );
  });
  return { ...result, commit, conflicts: await listConflicts(source) };
}
