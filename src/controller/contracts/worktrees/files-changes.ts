// What the controller, the SDK, the terminal and the page share about a merge, an undo or a removal: its checks and its sentences.

import { HqError } from '../../../shared/base/errors.ts';
import type { IWorktreeResult } from './delivery.ts';
import type { IMergePreview, IRemovalPreview, IUndoPreview, IWorktree } from './worktrees.ts';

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
export function describeMerged({ isEmpty, isSquash, branch, into, fileCount }: IMergePreview): string {
  return isEmpty
    ? `There was nothing to merge: ${into} already has all of ${branch}.`
    : `Merged ${branch} into ${into}${isSquash ? ' as one commit' : ''}, which changed ${counted(fileCount, 'file')}.`;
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

/** Says what a commit, an update or a push did. */
export function describeResult(result: IWorktreeResult<'worktree-commit' | 'worktree-update' | 'worktree-pr'>): string {
  const { commit } = result;
  const committed = commit ? `Committed ${commit.id.slice(0, 12)}: ${commit.subject}\n` : '';
  if (result.kind === 'worktree-commit') return committed.trimEnd() || 'There was nothing to commit.';
  if (result.kind === 'worktree-pr') return `${committed}${result.isNew ? 'Opened' : 'Updated'} ${result.url}`;
  const { from, commitCount, conflicts } = result;
  if (conflicts.length > 0)
    return `${committed}The merge of ${from} left conflicts in ${listSome(conflicts)}. A commit finishes it, once they are resolved.`;
  return (
    committed +
    (commitCount === 0 ? `It already has all of ${from}.` : `Brought in ${counted(commitCount, 'commit')} of ${from}.`)
  );
}

/** Says why a worktree's set-up commands have not run, where that needs a person. */
export function setupWarning(name: string, { setup }: IWorktree): string | null {
  if (setup === 'failed')
    return `Its set-up failed. "jg-agent-hq worktree log ${name}" has the output, and "worktree setup" tries again.`;
  if (setup !== 'untrusted') return null;
  return `Its set-up did not run, since the project's configuration is not trusted. Run "jg-agent-hq config trust", then "jg-agent-hq worktree setup ${name}".`;
}
