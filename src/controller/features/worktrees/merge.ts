import { existsSync, linkSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HqError } from '../../../shared/base/errors.ts';
import { checkExpected, refusal } from '../../contracts/worktrees/files-changes.ts';
import { notSent } from '../../providers/cli-errors.ts';
import { findCarried, mergeCarried, restoreCarried } from './carried-changes.ts';
import { commitOf, currentBranch } from './checkout.ts';
import { makeCommits } from './merge-commits.ts';
import { type IMergePlan, type IMergeSource, MERGE_MARK } from './merge-plan.ts';
import { type IMergeBaseline, readBaseline, rollBack } from './partial-merge.ts';
import { toInput } from './paths.ts';
import { noteSquash } from './squashes.ts';

export function checkMergeConfirmed({ preview }: IMergePlan, expectedDigest: string | undefined): void {
  checkExpected(preview.digest, expectedDigest, 'Nothing was merged');
  if (preview.refusal) throw refusal(`Nothing was merged. ${preview.refusal}`);
}

export interface IMergeSteps {
  message: string;
  /** Gets the commit that the target branch is about to move to, and throws to refuse the merge. */
  check?: ((result: string) => Promise<void>) | undefined;
}

/**
 * Commits what is uncommitted in the worktree, and merges it into the person's checkout. The target branch moves last,
 * so a crash leaves at most the work committed on the worktree's branch. If the merge is refused, that commit is taken
 * back too.
 */
export async function merge(source: IMergeSource, plan: IMergePlan, { message, check }: IMergeSteps): Promise<void> {
  const { worktree, repository, checkout, scratch } = source;
  const { preview, ours, head, changes, resumedEntries, carried } = plan;
  const mark = join(checkout.gitDirectory, MERGE_MARK);
  if (preview.isEmpty) return rmSync(mark, { force: true });
  const { work, result } = await makeCommits(source, plan, message).catch((error: unknown) =>
    Promise.reject(notSent(error)),
  );
  await check?.(result).catch((error: unknown) => Promise.reject(notSent(error)));
  const branch = `refs/heads/${worktree.branch}`;
  const index = join(checkout.gitDirectory, 'index');
  const oldIndex = `${index}.hq-old`;
  const wasInterrupted = existsSync(mark);
  let baseline: IMergeBaseline | undefined;
  let hasTouchedCarried = false;
  rmSync(oldIndex, { force: true });
  try {
    linkSync(index, oldIndex);
    if (work !== head) {
      // Update the index before the branch. A crash in between then leaves the work staged, instead of looking deleted.
      await checkout.git.run(['read-tree', '--reset', work]);
      await checkout.git.run(['update-ref', '-m', 'jg-agent-hq: merge', branch, work, head]);
    }
    // Check that the target branch has not moved, since the commit hooks and the check may have taken minutes.
    if ((await currentBranch(repository)) !== preview.into || (await commitOf(repository, 'HEAD')) !== ours)
      throw refusal(`${preview.into} has moved meanwhile. Merge again.`, 'changed');
    if (preview.isSquash) noteSquash(checkout.gitDirectory, work, result);
    if (
      carried.length > 0 &&
      (await findCarried(repository, worktree, { ours, changes, scratch })).length < carried.length
    )
      throw refusal('Your uncommitted files have changed meanwhile. Merge again.', 'changed');
    writeFileSync(mark, '');
    hasTouchedCarried = true;
    await mergeCarried(repository, carried);
    baseline = await readBaseline(repository, ours, changes);
    // Stage the files that an earlier attempt wrote, or Git would treat them as the person's own changes.
    if (resumedEntries.length > 0)
      await repository.run(['update-index', '-z', '--index-info'], toInput(resumedEntries));
    // Git refuses the whole merge if it would overwrite anything uncommitted.
    const options = ['--quiet', '--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore'];
    await repository.run(['merge', ...options, result], { runsHooks: true });
  } catch (error) {
    if ((await commitOf(repository, `refs/heads/${preview.into}`)) !== result) {
      const { message: cause, reason } = error as HqError;
      // If somebody else has moved HEAD meanwhile, a rollback could undo their changes.
      if (baseline && (await commitOf(repository, 'HEAD')) === ours)
        await rollBack(repository, baseline, result, scratch).catch((failure: Error): never => {
          throw new HqError(
            'JG_AGENT_HQ_GIT_FAILED',
            `${preview.into} did not move, but some of its files were changed and could not be restored. Fix the cause, and merge again. ${cause}`,
            { cause: failure },
          );
        });
      if (hasTouchedCarried && (await commitOf(repository, 'HEAD')) === ours) await restoreCarried(repository, carried);
      if ((await commitOf(repository, branch)) === work) await checkout.git.run(['update-ref', branch, head, work]);
      if (existsSync(oldIndex)) renameSync(oldIndex, index);
      if (!wasInterrupted) rmSync(mark, { force: true });
      throw refusal(`Nothing was merged. ${cause}`, reason === 'changed' ? reason : undefined);
    }
  } finally {
    rmSync(oldIndex, { force: true });
  }
  rmSync(mark, { force: true });
}
