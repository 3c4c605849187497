import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import type { IQuery } from '../../../shared/ui/query.ts';
import { Badge, Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import type { Thread } from '../../client/sdk/thread.ts';
import type { IBrowserThreadDetail } from '../../contracts/browser-actions/browser.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { Changes } from '../changes/changes.tsx';
import { Attention } from '../conversation/attention.tsx';
import { Composer } from '../conversation/composer.tsx';
import { useDraft } from '../conversation/draft.ts';
import { History } from '../conversation/history.ts';
import type { IMark } from '../conversation/mark.ts';
import { Timeline } from '../conversation/timeline.tsx';
import { baseName } from '../parts/format.ts';
import { type Project, useProject } from '../state/project.ts';
import { useControllerQuery, usePolling } from '../state/queries.ts';
import { stateOfThread } from '../state/sessions.ts';

export function useThreadDetail(threadId: string): IQuery<IBrowserThreadDetail> {
  const project = useProject();
  let afterRevision: number | undefined;
  // Live items arrive as events, so `afterRevision` keeps the controller from sending them again.
  const load = async (): Promise<IBrowserThreadDetail> => {
    const detail = await project.read({ kind: 'thread-detail', threadId, afterRevision });
    afterRevision = detail.liveItems.revision;
    return detail;
  };
  return useControllerQuery(threadId, load, `thread:${threadId}`, 'dismissals');
}

/** How often a thread at rest is checked for turns that a terminal has added. */
const FOLLOW_MS = 2000;

function Conversation({
  thread: { id, state, nativeId },
  mark,
  isShared,
}: {
  thread: IManagedThread;
  mark: IMark | undefined;
  isShared: boolean;
}): VNode {
  const project = useProject();
  const history = useControllerQuery(`${id} ${nativeId}`, () => History.ofThread(project, id), `history:${id}`);
  useEffect(() => {
    project.items.watchedId = id;
  }, [id]);
  usePolling(
    async () => (await history.value?.isOutdated()) && history.reload(),
    isShared && (state === 'idle' || state === 'closed') ? FOLLOW_MS : null,
  );
  return (
    <Timeline query={history} mark={mark}>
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
function endingOf(
  project: Project,
  { handedOffToThreadId, worktree, state, failure }: IManagedThread,
): VNode | string | undefined {
  if (handedOffToThreadId)
    return <a href={project.href('thread', handedOffToThreadId)}>Another thread took this work over.</a>;
  if (worktree?.isRemoved) return 'Its worktree was removed, so this thread has ended.';
  return state === 'failed' ? failure?.message : undefined;
}

function OpenThread({ detail, mark }: { detail: IBrowserThreadDetail; mark: IMark | undefined }): VNode {
  const project = useProject();
  const { thread } = detail;
  const { id, name, provider, state, worktree, workspaceRoot, hasCheckpoints, isArchived, handedOffToThreadId } =
    thread;
  const { value: capabilities } = useControllerQuery(provider, () => project.hq.provider(provider).capabilities());
  const draft = useDraft(id);
  const work = useWork();
  const [showsChanges, setShowsChanges] = useState(false);
  const withThread = (act: (handle: Thread) => Promise<unknown>) => async (): Promise<unknown> =>
    act(await project.hq.threads.get(id));
  const canFork =
    (state === 'idle' || state === 'closed') &&
    !worktree?.isRemoved &&
    !handedOffToThreadId &&
    !isArchived &&
    capabilities?.operations['thread-fork']?.state === 'supported';
  const ending = endingOf(project, thread);
  return (
    <>
      <header class="bar">
        <h1>{name}</h1>
        <Badge state={stateOfThread(project, thread)} />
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
          <Action
            work={work}
            class="quiet"
            act={withThread(async (handle) => project.go('thread', (await handle.fork()).id))}
          >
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
        <Conversation
          thread={thread}
          mark={mark}
          isShared={capabilities?.operations.sharedHistory?.state === 'supported'}
        />
      )}
      <div class="dock column">
        <Problem message={work.error} />
        <div class="waiting stack tight">
          <Attention detail={detail} />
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

export function ThreadView({ threadId, mark }: { threadId: string; mark: IMark | undefined }): VNode {
  const query = useThreadDetail(threadId);
  if (query.value) return <OpenThread detail={query.value} mark={mark} />;
  return (
    <Page title="Thread">
      <Loaded query={query} what="Reading the thread">
        {() => null}
      </Loaded>
    </Page>
  );
}
