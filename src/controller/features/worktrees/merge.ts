import { existsSync, linkSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HqError } from '../../../shared/base/errors.ts';
import { checkExpected, refusal } from '../../contracts/worktrees/files-changes.ts';
import { notSent } from '../../providers/cli-errors.ts';
import { commitOf, currentBranch } from './checkout.ts';
import { newEntryOf } from './diff.ts';
import { makeCommits } from './merge-commits.ts';
import { type IMergePlan, type IMergeSource, MERGE_MARK } from './merge-plan.ts';
import { toInput } from './paths.ts';

/** What `git merge` says when it stops before it has written a file. */
const REFUSED_WHOLE =
  /Aborting|not possible|not concluded|signature|index\.lock|Another git process|unmerged files|ORIG_HEAD/i;

export function checkMergeConfirmed({ preview }: IMergePlan, expectedDigest: string | undefined): void {
  checkExpected(preview.digest, expectedDigest, 'Nothing was merged');
  if (preview.refusal) throw refusal(`Nothing was merged. ${preview.refusal}`);
}

/**
 * Commits what is uncommitted in the worktree, and merges it into the checkout. The target moves last, so a crash leaves
 * at most the work committed on its own branch, and a refusal takes even that back.
 */
export async function merge(source: IMergeSource, plan: IMergePlan, message: string): Promise<void> {
  const { worktree, repository, checkout } = source;
  const { preview, ours, head, written } = plan;
  const mark = join(checkout.gitDirectory, MERGE_MARK);
  if (preview.isEmpty) return rmSync(mark, { force: true });
  const { work, result } = await makeCommits(source, plan, message).catch((error: unknown) =>
    Promise.reject(notSent(error)),
  );
  const branch = `refs/heads/${worktree.branch}`;
  const index = join(checkout.gitDirectory, 'index');
  const oldIndex = `${index}.hq-old`;
  const wasCutOff = existsSync(mark);
  let isWriting = false;
  rmSync(oldIndex, { force: true });
  try {
    linkSync(index, oldIndex);
    if (work !== head) {
      // A staged file under the old HEAD is still uncommitted work. The other order would show the work as deleted.
      await checkout.git.run(['read-tree', '--reset', work]);
      await checkout.git.run(['update-ref', '-m', 'jg-agent-hq: merge', branch, work, head]);
    }
    // The hooks may have taken minutes.
    if ((await currentBranch(repository)) !== preview.into || (await commitOf(repository, 'HEAD')) !== ours)
      throw refusal(`${preview.into} has moved meanwhile. Merge again.`, 'changed');
    // Git would take the files that an earlier attempt wrote for the person's own changes.
    if (written.length > 0)
      await repository.run(['update-index', '-z', '--index-info'], toInput(written.map(newEntryOf)));
    writeFileSync(mark, '');
    isWriting = true;
    // Git refuses this whole, if it would overwrite anything that is not committed.
    const options = ['--quiet', '--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore'];
    await repository.run(['merge', ...options, result], { runsHooks: true });
  } catch (error) {
    if ((await commitOf(repository, `refs/heads/${preview.into}`)) !== result) {
      const { message: cause, reason } = error as HqError;
      if (isWriting && !REFUSED_WHOLE.test(cause))
        throw new HqError(
          'JG_AGENT_HQ_GIT_FAILED',
          `${preview.into} did not move, but some of its files may have been written. Mend the cause, and merge again. ${cause}`,
        );
      if ((await commitOf(repository, branch)) === work) await checkout.git.run(['update-ref', branch, head, work]);
      if (existsSync(oldIndex)) renameSync(oldIndex, index);
      if (!wasCutOff) rmSync(mark, { force: true });
      throw refusal(`Nothing was merged. ${cause}`, reason === 'changed' ? reason : undefined);
    }
  } finally {
    rmSync(oldIndex, { force: true });
  }
  rmSync(mark, { force: true });
}
