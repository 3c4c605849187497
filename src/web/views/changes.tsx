import type { VNode } from 'preact';
import type { IManagedThread } from '../../contracts/threads.ts';
import { Action } from '../parts/action.tsx';
import { Diff, LineCounts } from '../parts/code.tsx';
import { Icon } from '../parts/icon.tsx';
import { Empty, Loaded, Problem, Scroller } from '../parts/states.tsx';
import { connection, read } from '../state/connection.ts';
import { useWork } from '../state/hooks.ts';
import { useQuery } from '../state/queries.ts';

const MAX_SHOWN = 200;

/** What a thread has changed on disk. */
export function Changes({ thread: { id: threadId, worktree } }: { thread: IManagedThread }): VNode {
  const query = useQuery(threadId, () => read({ kind: 'turn-diff', threadId }), `thread:${threadId}`);
  const work = useWork();
  const status = useQuery(
    threadId,
    async () => worktree && (await connection.hq.worktrees.list()).find((each) => each.threadId === threadId),
    `thread:${threadId}`,
  ).value;
  const isMerged = status?.uncommittedCount === 0 && status.unmergedCount === 0;
  return (
    <Scroller label="Changes" class="page">
      <div class="column stack">
        <Loaded query={query} what="Comparing files">
          {({ files, isTruncated }) =>
            files.length === 0 ? (
              <Empty icon="file" title="No file has changed" />
            ) : (
              <>
                <div class="buttons">
                  <span class="grow muted">{files.length === 1 ? 'One file' : `${files.length} files`} changed</span>
                  <Action
                    work={work}
                    act={async () => (await connection.hq.threads.get(threadId)).undo()}
                    question="Put back the files of the latest turn that changed any? What you have merged stays merged."
                  >
                    Undo last turn
                  </Action>
                  {isMerged && <span class="badge good">merged</span>}
                  {status && !isMerged && (
                    <Action
                      work={work}
                      act={() => connection.hq.worktrees.merge(threadId)}
                      class="primary"
                      question={`Merge ${status.branch} into your checkout?`}
                    >
                      Merge
                    </Action>
                  )}
                </div>
                <Problem message={work.error} />
                {files.slice(0, MAX_SHOWN).map(({ path, oldPath, diff, isBinary, ...counts }) => (
                  <details class="call" key={path} open={files.length <= 12}>
                    <summary>
                      <Icon name="chevron" />
                      <code>{oldPath ? `${oldPath} → ${path}` : path}</code>
                      {isBinary ? <span class="badge">binary</span> : <LineCounts {...counts} />}
                    </summary>
                    {diff?.includes('\n@@') && <Diff text={diff.slice(diff.indexOf('\n@@') + 1)} />}
                  </details>
                ))}
                {(isTruncated || files.length > MAX_SHOWN) && <p class="muted">Some of it is left out for size.</p>}
              </>
            )
          }
        </Loaded>
      </div>
    </Scroller>
  );
}
