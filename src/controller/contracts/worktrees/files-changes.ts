// What the controller, the SDK, the terminal and the page share about a merge, an undo or a removal: its checks and its sentences.

import { HqError } from '../../../shared/base/errors.ts';
import type { IMergePreview, IRemovalPreview, IUndoPreview } from './worktrees.ts';

export type IKeptReason = IUndoPreview['kept'][number]['reason'];

const NAMED_PATHS = 8;

const KEPT_REASONS: Record<IKeptReason, string> = {
  committed:
    'Left as they are, since another branch has those changes too, and only "git revert" should take them back',
  unattributed: 'Left as they are, since the agent is not known to have written them',
  unrecorded:
    'Left as they are, since checkpoints leave out files that are ignored, too large, in a nested repository or outside the workspace',
};

export function listSome(names: readonly string[]): string {
  const rest = names.length - NAMED_PATHS;
  return names.slice(0, NAMED_PATHS).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** One sentence for each reason that an undo has to leave files alone. */
export function describeKept(kept: IUndoPreview['kept']): string[] {
  return Object.entries(KEPT_REASONS).flatMap(([wanted, sentence]) => {
    const paths = kept.filter(({ reason }) => reason === wanted).map(({ path }) => path);
    return paths.length > 0 ? `${sentence}: ${listSome(paths)}.` : [];
  });
}

/** Says what a merge did. */
export function describeMerged({ isEmpty, branch, into, fileCount }: IMergePreview): string {
  return isEmpty
    ? `There was nothing to merge: ${into} already has all of ${branch}.`
    : `Merged ${branch} into ${into}, which changed ${counted(fileCount, 'file')}.`;
}

/** The error for a merge, an undo or a removal that was refused before it changed anything. */
export function refusal(message: string, reason?: 'changed' | 'needs-confirmation'): HqError {
  return new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { reason, nativeRejection: true });
}

/** Refuses a change that is not the one that its caller saw. `nothingDone` opens the message. */
export function checkExpected(digest: string, expectedDigest: string | undefined, nothingDone: string): void {
  if (expectedDigest !== undefined && expectedDigest.trim().toLowerCase() !== digest)
    throw refusal(`${nothingDone}, since something has changed after the preview. Look at it again.`, 'changed');
}

/** The SDK checks this before it closes the thread, and the controller before it deletes anything. */
export function checkRemovalConfirmed(
  { digest, loss }: IRemovalPreview,
  { force, expectedDigest }: { force?: boolean | undefined; expectedDigest?: string | undefined },
): void {
  checkExpected(digest, expectedDigest, 'Nothing was removed');
  if (loss !== null && !force)
    throw refusal(`${loss} Merge or move it first, or drop it with --force.`, 'needs-confirmation');
}
