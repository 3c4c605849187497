import { useSignal } from '@preact/signals';
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Empty, Loaded, Problem, Scroller } from '../../../shared/ui/states.tsx';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { counted } from '../../contracts/worktrees/files-changes.ts';
import type { IRemovalPreview, IUndoPreview } from '../../contracts/worktrees/worktrees.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery } from '../state/queries.ts';
import { ChangedFiles } from './changed-files.tsx';
import { Comments } from './comments.ts';
import { RemovalReview, UndoReview } from './confirmations.tsx';
import { DiffOptions } from './line-diff.tsx';
import { type IMergeChoices, MergePanel } from './merge-panel.tsx';
import { type IPanelProps, Warnings } from './panel.tsx';
import { Tools, UnsentComments } from './tools.tsx';
import { WorktreeFacts } from './worktree-facts.tsx';

const SIDE_BY_SIDE = 'hq-side-by-side';

type IReview = (IUndoPreview & { keepsUnattributed: boolean }) | IRemovalPreview;

function DiffPanel({ threadId, children }: IPanelProps): VNode {
  const project = useProject();
  const query = useControllerQuery(threadId, () => project.read({ kind: 'turn-diff', threadId }), `thread:${threadId}`);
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

/** What a thread has changed on disk. A merge, an undo or a removal sends the digest of the preview on the screen. */
export function Changes({ thread }: { thread: IManagedThread }): VNode {
  const project = useProject();
  const { id: threadId, worktree, hasCheckpoints } = thread;
  const comments = useMemo(() => new Comments(threadId), [threadId]);
  const choices = useSignal<IMergeChoices>({ message: '', check: '', squash: false });
  const [isSideBySide, setSideBySide] = useState(localStorage.getItem(SIDE_BY_SIDE) === 'true');
  const [tool, setTool] = useState<string | null>(null);
  const work = useWork();
  const [review, setReview] = useState<IReview | null>(null);
  const [outcome, setOutcome] = useState({ count: 0, sentence: '' });
  const change = async (act: () => Promise<string>): Promise<void> => {
    let sentence = '';
    try {
      sentence = await act();
      setTool(null);
    } finally {
      setReview(null);
      setOutcome(({ count }) => ({ count: count + 1, sentence }));
    }
  };
  const reviewUndo = async (actionId?: string): Promise<void> => {
    const keepsUnattributed = actionId !== undefined;
    const unattributed = keepsUnattributed ? 'keep' : undefined;
    setReview({
      ...(await project.read({ kind: 'thread-undo-preview', threadId, actionId, unattributed })),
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
  const tools = { thread, comments, work, change };
  const toggleSides = (): void => {
    localStorage.setItem(SIDE_BY_SIDE, String(!isSideBySide));
    setSideBySide(!isSideBySide);
  };
  return (
    <Scroller label="Changes" class="page">
      <div class={isSideBySide ? 'column stack wide' : 'column stack'}>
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
        {!review && hasWorktree && (
          <WorktreeFacts {...tools} worktree={worktree} showsOutput={outcome.sentence.startsWith('The command')} />
        )}
        {!review && !worktree?.isRemoved && <Tools {...tools} open={tool} onOpen={setTool} />}
        {!review && (
          <DiffOptions.Provider value={{ comments, isSideBySide }}>
            <Panel key={`${threadId} ${outcome.count}`} {...panel} choices={choices}>
              <button type="button" aria-pressed={isSideBySide} onClick={toggleSides}>
                Side by side
              </button>
              {hasCheckpoints && !worktree?.isRemoved && (
                <Action work={work} act={() => reviewUndo()}>
                  Undo last turn
                </Action>
              )}
              {hasWorktree && (
                <Action
                  work={work}
                  act={async () => setReview(await project.read({ kind: 'worktree-remove-preview', threadId }))}
                >
                  Remove worktree
                </Action>
              )}
            </Panel>
          </DiffOptions.Provider>
        )}
        {!review && <UnsentComments {...tools} />}
      </div>
    </Scroller>
  );
}
