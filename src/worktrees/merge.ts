import { existsSync, linkSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HqError } from '../contracts/errors.ts';
import { checkExpected, refusal } from '../contracts/files-changes.ts';
import { commitOf, currentBranch } from './checkout.ts';
import { ABSENT, type IChange } from './diff.ts';
import type { Git } from './git.ts';
import { makeCommits } from './merge-commits.ts';
import { type IMergePlan, type IMergeSource, MERGE_MARK } from './merge-plan.ts';
import { statsOf, toInput } from './paths.ts';

/** What `git merge` says when it stops before it has written a file. */
const REFUSED_WHOLE =
  /Aborting|not possible|not concluded|signature|index\.lock|Another git process|unmerged files|ORIG_HEAD/i;

export function checkMergeConfirmed({ preview }: IMergePlan, expectedDigest: string | undefined): void {
  checkExpected(preview.digest, expectedDigest, 'Nothing was merged');
  if (preview.refusal) throw refusal(`Nothing was merged. ${preview.refusal}`);
}

/** Stages the files that a merge wrote before it was cut off, which Git would take for the person's own changes. */
async function stageWritten(repository: Git, changes: IChange[], draft: string): Promise<void> {
  const entry = ({ newMode, newObject, path }: IChange): string => `${newMode} ${newObject}\t${path}`;
  const probe = repository.with({ GIT_INDEX_FILE: draft });
  await probe.run(['update-index', '-z', '--index-info'], toInput(changes.map(entry)));
  await probe.run(['update-index', '-q', '--refresh'], { answers: [1] });
  const differing = new Set(await probe.fields(['diff-files', '-z', '--name-only']));
  rmSync(draft, { force: true });
  const written = changes.filter(({ path, newMode }) =>
    newMode === ABSENT ? !statsOf(repository, path) : !differing.has(path),
  );
  await repository.run(['update-index', '-z', '--index-info'], toInput(written.map(entry)));
}

/**
 * Commits what is uncommitted in the worktree, and merges it into the checkout. The target moves last, so a crash leaves
 * at most the work committed on its own branch, and a refusal takes even that back.
 */
export async function merge(source: IMergeSource, plan: IMergePlan, message: string): Promise<void> {
  const { worktree, repository, checkout, scratch } = source;
  const { preview, ours, head, changes } = plan;
  if (preview.isEmpty) return;
  const { work, result } = await makeCommits(source, plan, message);
  const branch = `refs/heads/${worktree.branch}`;
  const index = join(checkout.gitDirectory, 'index');
  const oldIndex = `${index}.hq-old`;
  const mark = join(checkout.gitDirectory, MERGE_MARK);
  const wasCutOff = existsSync(mark);
  rmSync(oldIndex, { force: true });
  linkSync(index, oldIndex);
  try {
    if (work !== head) {
      // A staged file under the old HEAD is still uncommitted work. The other order would show the work as deleted.
      await checkout.git.run(['read-tree', '--reset', work]);
      await checkout.git.run(['update-ref', '-m', 'jg-agent-hq: merge', branch, work, head]);
    }
    // The hooks may have taken minutes.
    if ((await currentBranch(repository)) !== preview.into || (await commitOf(repository, 'HEAD')) !== ours)
      throw refusal(`${preview.into} has moved meanwhile. Merge again.`, 'changed');
    if (wasCutOff) await stageWritten(repository, changes, join(scratch, crypto.randomUUID()));
    writeFileSync(mark, '');
    // Git refuses this whole, if it would overwrite anything that is not committed.
    const options = ['--quiet', '--ff-only', '--no-squash', '--no-autostash', '--no-overwrite-ignore'];
    await repository.run(['merge', ...options, result], { runsHooks: true });
  } catch (error) {
    if ((await commitOf(repository, `refs/heads/${preview.into}`)) !== result) {
      const { message: cause, reason } = error as HqError;
      if (existsSync(mark) && !REFUSED_WHOLE.test(cause))
        throw new HqError(
          'JG_AGENT_HQ_GIT_FAILED',
          `${preview.into} did not move, but some of its files may have been written. Mend the cause, and merge again. ${cause}`,
        );
      if ((await commitOf(repository, branch)) === work) await checkout.git.run(['update-ref', branch, head, work]);
      renameSync(oldIndex, index);
      if (!wasCutOff) rmSync(mark, { force: true });
      throw refusal(`Nothing was merged. ${cause}`, reason === 'changed' ? reason : undefined);
    }
  } finally {
    rmSync(oldIndex, { force: true });
  }
  rmSync(mark, { force: true });
}
