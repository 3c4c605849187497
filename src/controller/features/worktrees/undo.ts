import { chmodSync } from 'node:fs';
import { HqError } from '../../../shared/base/errors.ts';
import { checkExpected, listSome, refusal } from '../../contracts/worktrees/files-changes.ts';
import { commitOf } from './checkout.ts';
import type { CheckpointRecords, ICheckpoint } from './checkpoints.ts';
import type { Git } from './git.ts';
import { onDisk, statsOf } from './paths.ts';
import type { IIndexedCheckout } from './snapshot.ts';
import { readStagedEntries, writeIndexEntries } from './staging.ts';
import { type IUndoPlan, replacedFiles } from './undo-plan.ts';

/**
 * Git records only the executable bit. Returns a function that reapplies the files' current permissions after they are
 * rewritten.
 */
function keepPrivate(git: Git, paths: string[]): () => void {
  const modes = paths.map((path): [string, number] => [path, statsOf(git, path)?.mode ?? 0]);
  return (): void => {
    for (const [path, mode] of modes) {
      const stats = statsOf(git, path);
      const mayRun = stats && stats.mode & 0o100 ? (mode & 0o444) >> 2 : 0;
      if (stats?.isFile()) chmodSync(onDisk(git, path), (mode & 0o666) | mayRun);
    }
  };
}

/**
 * Throws unless the caller has confirmed, by digest or by option, each skipped turn and each file that may be a
 * person's.
 */
export function checkUndoConfirmed(
  { preview }: IUndoPlan,
  { expectedDigest, unattributed }: { expectedDigest?: string | undefined; unattributed?: string | undefined },
): void {
  checkExpected(preview.digest, expectedDigest, 'Nothing was undone');
  if (preview.skipped.length > 0 && expectedDigest === undefined)
    throw refusal(
      `Nothing was undone. ${preview.warnings.join(' ')} To confirm, name the turn: ${preview.actionId}`,
      'needs-confirmation',
    );
  if (preview.unattributed.length > 0 && (expectedDigest ?? unattributed) === undefined)
    throw refusal(
      `Nothing was undone. It would delete or overwrite files that changed during the turn, and that the agent is not known to have written: ${listSome(preview.unattributed)}. Choose with --unattributed keep, or --unattributed undo.`,
      'needs-confirmation',
    );
}

/** Performs an undo. It first saves a checkpoint of everything that it replaces, so that it can itself be undone. */
export async function undo(
  { checkout, git }: IIndexedCheckout,
  { target, now, tree, changes, indexEdits }: IUndoPlan,
  records: CheckpointRecords,
  { actionId, checkpointsId }: { actionId: string; checkpointsId: string },
): Promise<void> {
  const { objectFormat, pathspecs } = checkout;
  const head = await commitOf(checkout.git, 'HEAD');
  const own: ICheckpoint = {
    number: records.nextNumber(checkpointsId),
    actionId,
    objectFormat,
    pathspecs,
    head,
    before: now,
    stagedBefore: await readStagedEntries(checkout, head),
    undoes: target.actionId,
  };
  // The index goes first, so that a locked one refuses the undo before any file has changed.
  await writeIndexEntries(
    checkout,
    indexEdits.map(({ wanted }) => wanted),
  ).catch((error: Error): never => {
    throw refusal(`Nothing was undone. ${error.message}`);
  });
  const stagedAfter = await readStagedEntries(checkout, head);
  records.save(checkpointsId, own);
  const restoreModes = keepPrivate(git, replacedFiles(changes));
  // Git checks each file once more just before it writes any.
  await git
    .run(['read-tree', '-m', '-u', '--no-sparse-checkout', '--no-recurse-submodules', now.tree, tree])
    .catch(async (error: Error): Promise<never> => {
      if (/not uptodate|would be overwritten|would be removed/.test(error.message)) {
        records.discard(checkpointsId, own);
        await writeIndexEntries(
          checkout,
          indexEdits.map(({ present }) => present),
        );
        throw refusal(`Nothing was undone. ${error.message}`, 'changed');
      }
      throw new HqError(
        'JG_AGENT_HQ_GIT_FAILED',
        `The undo failed, and may have restored only some files. Fix the cause, and undo again. ${error.message}`,
      );
    });
  restoreModes();
  records.save(checkpointsId, { ...target, isUndone: true });
  records.save(checkpointsId, { ...own, stagedAfter, after: { tree, largeFiles: now.largeFiles } });
  // Undoing an undo restores the original turn, so mark that turn as one that can be undone again.
  const redone = records.list(checkpointsId).find((each) => each.actionId === target.undoes);
  if (redone) records.save(checkpointsId, { ...redone, isUndone: false });
}
