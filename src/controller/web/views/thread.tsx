import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import type { IQuery } from '../../../shared/ui/query.ts';
import { go, href } from '../../../shared/ui/route.ts';
import { Badge, Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import type { Thread } from '../../client/sdk/thread.ts';
import type { IBrowserThreadDetail } from '../../contracts/browser-actions/browser.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { Changes } from '../changes/changes.tsx';
import { Attention } from '../conversation/attention.tsx';
import { Composer } from '../conversation/composer.tsx';
import { useDraft } from '../conversation/draft.ts';
import { History } from '../conversation/history.ts';
import { Timeline } from '../conversation/timeline.tsx';
import { baseName } from '../parts/format.ts';
import { connection, read } from '../state/connection.ts';
import { useControllerQuery } from '../state/queries.ts';
import { stateOfThread } from '../state/sessions.ts';

export function useThreadDetail(threadId: string): IQuery<IBrowserThreadDetail> {
  let afterRevision: number | undefined;
  // Live items arrive as events, so `afterRevision` keeps the controller from sending them again.
  const load = async (): Promise<IBrowserThreadDetail> => {
    const detail = await read({ kind: 'thread-detail', threadId, afterRevision });
    afterRevision = detail.liveItems.revision;
    return detail;
  };
  return useControllerQuery(threadId, load, `thread:${threadId}`);
}

function Conversation({
  thread: { id, state, nativeId },
  markedId,
}: {
  thread: IManagedThread;
  markedId: string | undefined;
}): VNode {
  const history = useControllerQuery(`${id} ${nativeId}`, () => History.ofThread(id), `history:${id}`);
  useEffect(() => {
    connection.items.watchedId = id;
  }, [id]);
  return (
    <Timeline query={history} markedId={markedId}>
      <p class="activity" role="status">
        {(state === 'running' || state === 'starting') && (
          <>
            <span class="spinner" /> {state === 'running' ? 'Working' : 'Starting'}
          </>
        )}
      </p>
    </Timeline>
  );
}

/** Why a thread takes no more input, if it does not. */
function endingOf({ handedOffToThreadId, worktree, state, failure }: IManagedThread): VNode | string | undefined {
  if (handedOffToThreadId) return <a href={href('thread', handedOffToThreadId)}>Another thread took this work over.</a>;
  if (worktree?.isRemoved) return 'Its worktree was removed, so this thread has ended.';
  return state === 'failed' ? failure?.message : undefined;
}

function OpenThread({ detail, markedId }: { detail: IBrowserThreadDetail; markedId: string | undefined }): VNode {
  const { thread } = detail;
  const { id, name, provider, state, worktree, workspaceRoot, hasCheckpoints, isArchived, handedOffToThreadId } =
    thread;
  const { value: capabilities } = useControllerQuery(provider, () => connection.hq.provider(provider).capabilities());
  const draft = useDraft(id);
  const work = useWork();
  const [showsChanges, setShowsChanges] = useState(false);
  const withThread = (act: (handle: Thread) => Promise<unknown>) => async (): Promise<unknown> =>
    act(await connection.hq.threads.get(id));
  const canFork =
    (state === 'idle' || state === 'closed') &&
    !worktree?.isRemoved &&
    !handedOffToThreadId &&
    !isArchived &&
    capabilities?.operations['thread-fork']?.state === 'supported';
  const ending = endingOf(thread);
  return (
    <>
      <header class="bar">
        <h1>{name}</h1>
        <Badge state={stateOfThread(thread)} />
        <span class="facts grow" title={worktree?.workingDirectory ?? workspaceRoot}>
          {provider} · {baseName(workspaceRoot)}{' '}
          {worktree && (
            <>
              <Icon name="branch" />
              {worktree.branch}
            </>
          )}
        </span>
        {(hasCheckpoints || worktree) && !handedOffToThreadId && (
          <button
            type="button"
            class="quiet"
            aria-pressed={showsChanges}
            onClick={() => setShowsChanges(!showsChanges)}
          >
            Changes
          </button>
        )}
        {canFork && (
          <Action work={work} class="quiet" act={withThread(async (handle) => go('thread', (await handle.fork()).id))}>
            Fork
          </Action>
        )}
        {(state === 'idle' || isArchived) && (
          <Action
            work={work}
            class="quiet"
            act={withThread((handle) => (isArchived ? handle.unarchive() : handle.close()))}
          >
            {isArchived ? 'Unarchive' : 'Close'}
          </Action>
        )}
      </header>
      {showsChanges && !handedOffToThreadId ? (
        <Changes key={id} thread={thread} />
      ) : (
        <Conversation thread={thread} markedId={markedId} />
      )}
      <div class="dock column">
        <Problem message={work.error} />
        <div class="waiting stack tight">
          <Attention detail={detail} onEdit={(text) => draft.append(text)} />
        </div>
        {ending ? (
          <p class="muted">{ending}</p>
        ) : (
          !isArchived && <Composer thread={thread} draft={draft} capabilities={capabilities} />
        )}
      </div>
    </>
  );
}

export function ThreadView({ threadId, markedId }: { threadId: string; markedId: string | undefined }): VNode {
  const query = useThreadDetail(threadId);
  if (query.value) return <OpenThread detail={query.value} markedId={markedId} />;
  return (
    <Page title="Thread">
      <Loaded query={query} what="Reading the thread">
        {() => null}
      </Loaded>
    </Page>
  );
}
