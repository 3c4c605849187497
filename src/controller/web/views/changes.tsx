import { useSignal } from '@preact/signals';
import type { ComponentChildren, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { revealedLine } from '../../../shared/base/revealed.ts';
import { Action } from '../../../shared/ui/action.tsx';
import { type IWork, useWork } from '../../../shared/ui/hooks.ts';
import { Empty, Loaded, Problem, Scroller } from '../../../shared/ui/states.tsx';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { counted, describeKept, describeMerged } from '../../contracts/worktrees/files-changes.ts';
import type { IMergePreview, IRemovalPreview, IUndoPreview } from '../../contracts/worktrees/worktrees.ts';
import { ChangedFiles, Commits, NamedList } from '../parts/changed-files.tsx';
import { connection, read } from '../state/connection.ts';
import { useControllerQuery } from '../state/queries.ts';

const TOO_MANY_FILES = 'There are more files than this page can list, so use the command line.';

type IReview = (IUndoPreview & { keepsUnattributed: boolean }) | IRemovalPreview;

interface IPanelProps {
  threadId: string;
  work: IWork;
  /** Runs a change and shows its outcome. The files are compared again even if the change was refused. */
  change(act: () => Promise<string>): Promise<void>;
  /** The buttons that open a review. */
  children: ComponentChildren;
}

function Warnings({ of: { warnings } }: { of: { warnings: string[] } }): VNode {
  return (
    <>
      {warnings.map((warning) => (
        <Problem key={warning} message={revealedLine(warning)} />
      ))}
    </>
  );
}

function MergePanel({ threadId, work, change, children }: IPanelProps): VNode {
  const query = useControllerQuery(
    threadId,
    () => read({ kind: 'worktree-merge-preview', threadId }),
    `thread:${threadId}`,
  );
  const [message, setMessage] = useState('');
  const replaced = useSignal<IMergePreview | undefined>(undefined);
  // The diff on the screen is replaced only when the person asks, so they never merge what they have not seen.
  const shown = useRef<IMergePreview | undefined>(undefined);
  if (
    shown.current === replaced.value ||
    !shown.current ||
    shown.current.isEmpty ||
    shown.current.digest === query.value?.digest
  )
    shown.current = query.value;
  const showLatest = (): void => {
    replaced.value = shown.current;
  };
  return (
    <Loaded query={query} what="Comparing files">
      {(latest) => {
        const preview = shown.current ?? latest;
        const { digest, branch, into, fileCount, files, commits, isEmpty } = preview;
        const refusal = preview.refusal ?? (fileCount > files.length ? TOO_MANY_FILES : null);
        const merge = async (): Promise<string> =>
          describeMerged(
            await connection.hq.worktrees.merge(threadId, {
              expectedDigest: digest,
              message: message.trim() || undefined,
            }),
          );
        return (
          <>
            <div class="buttons">
              <span class="grow muted">{!isEmpty && `A merge changes ${counted(fileCount, 'file')} on ${into}`}</span>
              {children}
              {!isEmpty && !refusal && (
                <Action
                  work={work}
                  act={() => change(merge)}
                  class="primary"
                  question={`Merge these changes of ${branch} into ${into}?`}
                >
                  Merge
                </Action>
              )}
            </div>
            {latest.digest !== digest && !work.isBusy && (
              <div class="card buttons" role="status">
                <span class="grow">The files have changed since this was drawn.</span>
                <button type="button" onClick={showLatest}>
                  Show the new changes
                </button>
              </div>
            )}
            <Problem message={refusal ?? undefined} />
            <Warnings of={preview} />
            {isEmpty && <Empty icon="file" title="Nothing to merge" />}
            {!isEmpty && !refusal && (
              <label class="field">
                <span>Commit message</span>
                <input
                  type="text"
                  value={message}
                  placeholder="Optional"
                  onInput={({ currentTarget }) => setMessage(currentTarget.value)}
                />
              </label>
            )}
            <Commits title="Commits" commits={commits} />
            <ChangedFiles key={digest} comparison={preview} />
          </>
        );
      }}
    </Loaded>
  );
}

function DiffPanel({ threadId, children }: IPanelProps): VNode {
  const query = useControllerQuery(threadId, () => read({ kind: 'turn-diff', threadId }), `thread:${threadId}`);
  return (
    <Loaded query={query} what="Comparing files">
      {(diff) => (
        <>
          <div class="buttons">
            <span class="grow muted">{diff.fileCount > 0 && `${counted(diff.fileCount, 'file')} changed`}</span>
            {children}
          </div>
          <Warnings of={diff} />
          {diff.fileCount === 0 && diff.warnings.length === 0 && <Empty icon="file" title="No file has changed" />}
          <ChangedFiles comparison={diff} />
        </>
      )}
    </Loaded>
  );
}

function UndoReview({
  threadId,
  work,
  change,
  children,
  review,
}: IPanelProps & { review: IUndoPreview & { keepsUnattributed: boolean } }): VNode {
  const { actionId, digest: expectedDigest, fileCount, files, unattributed, kept, keepsUnattributed } = review;
  const undo = async (): Promise<string> => {
    const thread = await connection.hq.threads.get(threadId);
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

function RemovalReview({ threadId, work, change, children, review }: IPanelProps & { review: IRemovalPreview }): VNode {
  const { digest: expectedDigest, branch, loss } = review;
  const remove = async (): Promise<string> => {
    await connection.hq.worktrees.remove(threadId, { expectedDigest, force: loss !== null });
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

/** What a thread has changed on disk. A merge, an undo or a removal sends the digest of the preview on the screen. */
export function Changes({ thread: { id: threadId, worktree, hasCheckpoints } }: { thread: IManagedThread }): VNode {
  const work = useWork();
  const [review, setReview] = useState<IReview | null>(null);
  const [outcome, setOutcome] = useState({ count: 0, sentence: '' });
  const change = async (act: () => Promise<string>): Promise<void> => {
    let sentence = '';
    try {
      sentence = await act();
    } finally {
      setReview(null);
      setOutcome(({ count }) => ({ count: count + 1, sentence }));
    }
  };
  const reviewUndo = async (actionId?: string): Promise<void> => {
    const keepsUnattributed = actionId !== undefined;
    const unattributed = keepsUnattributed ? 'keep' : undefined;
    setReview({
      ...(await read({ kind: 'thread-undo-preview', threadId, actionId, unattributed })),
      keepsUnattributed,
    });
  };
  const panel = { threadId, work, change };
  const cancel = (
    <button type="button" onClick={() => setReview(null)}>
      Cancel
    </button>
  );
  const hasWorktree = worktree !== null && !worktree.isRemoved;
  const Panel = hasWorktree ? MergePanel : DiffPanel;
  return (
    <Scroller label="Changes" class="page">
      <div class="column stack">
        <Problem message={work.error} />
        <Problem message={worktree?.warning} />
        {outcome.sentence && !review && <p role="status">{outcome.sentence}</p>}
        {review?.kind === 'thread-undo' && (
          <UndoReview {...panel} review={review}>
            {cancel}
            {review.unattributed.length > 0 && (
              <Action work={work} act={() => reviewUndo(review.actionId)}>
                Keep those files
              </Action>
            )}
          </UndoReview>
        )}
        {review?.kind === 'worktree-remove' && (
          <RemovalReview {...panel} review={review}>
            {cancel}
          </RemovalReview>
        )}
        {!review && (
          <Panel key={`${threadId} ${outcome.count}`} {...panel}>
            {hasCheckpoints && !worktree?.isRemoved && (
              <Action work={work} act={() => reviewUndo()}>
                Undo last turn
              </Action>
            )}
            {hasWorktree && (
              <Action
                work={work}
                act={async () => setReview(await read({ kind: 'worktree-remove-preview', threadId }))}
              >
                Remove worktree
              </Action>
            )}
          </Panel>
        )}
      </div>
    </Scroller>
  );
}
