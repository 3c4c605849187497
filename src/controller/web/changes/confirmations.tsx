// Shows what an undo or a removal would do, with the button that does exactly that.

import type { VNode } from 'preact';
import { Action } from '../../../shared/ui/action.tsx';
import { Problem } from '../../../shared/ui/states.tsx';
import { counted, describeKept } from '../../contracts/worktrees/files-changes.ts';
import type { IRemovalPreview, IUndoPreview } from '../../contracts/worktrees/worktrees.ts';
import { useProject } from '../state/project.ts';
import { ChangedFiles, Commits, NamedList } from './changed-files.tsx';
import { type IPanelProps, TOO_MANY_FILES, Warnings } from './panel.tsx';

export function UndoReview({
  threadId,
  work,
  change,
  children,
  review,
}: IPanelProps & { review: IUndoPreview & { keepsUnattributed: boolean } }): VNode {
  const project = useProject();
  const { actionId, digest: expectedDigest, fileCount, files, unattributed, kept, keepsUnattributed } = review;
  const undo = async (): Promise<string> => {
    const thread = await project.hq.threads.get(threadId);
    await thread.undo({ actionId, expectedDigest, unattributed: keepsUnattributed ? 'keep' : undefined });
    return `Put back ${counted(fileCount, 'file')}. The agent was not told.`;
  };
  return (
    <>
      <div class="buttons">
        <span class="grow">
          Undoing {review.subject} changes {counted(fileCount, 'file')} as shown here.
        </span>
        {children}
        {fileCount === files.length && (
          <Action work={work} act={() => change(undo)} class="primary">
            Undo
          </Action>
        )}
      </div>
      {fileCount > files.length && <Problem message={TOO_MANY_FILES} />}
      <Warnings of={review} />
      <NamedList title="The agent is not known to have written these, so they may be yours" names={unattributed} />
      {describeKept(kept).map((sentence) => (
        <p key={sentence}>{sentence}</p>
      ))}
      <ChangedFiles key={expectedDigest} comparison={review} />
    </>
  );
}

export function RemovalReview({
  threadId,
  work,
  change,
  children,
  review,
}: IPanelProps & { review: IRemovalPreview }): VNode {
  const project = useProject();
  const { digest: expectedDigest, branch, loss } = review;
  const remove = async (): Promise<string> => {
    await project.hq.worktrees.remove(threadId, { expectedDigest, force: loss !== null });
    return `The worktree and the branch ${branch} are gone.`;
  };
  return (
    <>
      <div class="buttons">
        <span class="grow">
          This deletes the worktree and {branch}, and ends the thread. {loss === null && 'No work is lost.'}
        </span>
        {children}
        <Action work={work} act={() => change(remove)} class="primary">
          {loss === null ? 'Remove' : 'Remove and lose this'}
        </Action>
      </div>
      <Problem message={loss ?? undefined} />
      <Warnings of={review} />
      <NamedList title="Uncommitted files" names={review.uncommitted} />
      <NamedList title="Ignored files" names={review.ignored} />
      <NamedList title="Repositories with commits that no remote has" names={review.repositories} />
      <Commits title="Unmerged commits" commits={review.commits} />
    </>
  );
}
