import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { useInterval, useWork } from '../../../shared/ui/hooks.ts';
import { go, href } from '../../../shared/ui/route.ts';
import { Badge, Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import type { IThreadSummary } from '../../contracts/history/sessions.ts';
import { History } from '../conversation/history.ts';
import { Timeline } from '../conversation/timeline.tsx';
import { baseName } from '../parts/format.ts';
import { connection } from '../state/connection.ts';
import { useControllerQuery } from '../state/queries.ts';

/** How often an open terminal session is polled, since it sends no item events. */
const FOLLOW_MS = 2000;

function Adoption({
  summary: { provider, nativeId, state },
  isOpen,
}: {
  summary: IThreadSummary;
  isOpen: boolean;
}): VNode {
  const adopting = useWork();
  const adopt = async (): Promise<void> =>
    go(
      'thread',
      (await connection.hq.threads.adopt(nativeId, { provider, operatorConfirmation: 'Adopted from the dashboard' }))
        .id,
    );
  return (
    <div class="dock column">
      <Problem message={adopting.error} />
      <div class="card buttons">
        <span class="grow">
          {isOpen
            ? `This session is open in a terminal${state === 'waiting' ? ', and waits for you there' : ''}. Close it there to continue it here.`
            : 'This session was started elsewhere. Adopt it to continue it here.'}
        </span>
        <Action work={adopting} act={adopt} class={isOpen ? '' : 'primary'}>
          Adopt
        </Action>
      </div>
    </div>
  );
}

function OpenSession({ summary, markedId }: { summary: IThreadSummary; markedId: string | undefined }): VNode {
  const { provider, workspaceRoot, nativeId, name, preview, state } = summary;
  const history = useControllerQuery(nativeId, () => History.ofSession({ provider, workspaceRoot, nativeId }));
  const following = useWork();
  const isOpen = ['running', 'waiting', 'idle'].includes(state);
  const follow = (): void =>
    following.run(async () => (await history.value?.readLater()) === false && history.reload());
  useInterval(follow, isOpen ? FOLLOW_MS : null);
  useEffect(follow, [state]);
  return (
    <>
      <header class="bar">
        <h1>{name ?? preview ?? 'Session'}</h1>
        {state !== 'unknown' && <Badge state={state} />}
        <span class="facts grow" title={workspaceRoot}>
          {provider} · {baseName(workspaceRoot)}
        </span>
      </header>
      <Timeline query={history} markedId={markedId} />
      <Adoption key={state} summary={summary} isOpen={isOpen} />
    </>
  );
}

/** A session that another program started. It redirects to the thread if the controller has adopted the session. */
export function SessionView({
  provider,
  nativeId,
  markedId,
}: {
  provider: string;
  nativeId: string;
  markedId: string | undefined;
}): VNode {
  const query = useControllerQuery(
    nativeId,
    async () => (await connection.hq.sessions.get(nativeId, { provider })).summary,
    'terminals',
  );
  const managedId = query.value?.managedId;
  useEffect(() => {
    if (managedId) location.replace(href('thread', managedId, ...(markedId ? [markedId] : [])));
  }, [managedId]);
  if (query.value && !managedId) return <OpenSession summary={query.value} markedId={markedId} />;
  return (
    <Page title="Session">
      <Loaded query={query} what="Finding the session">
        {() => null}
      </Loaded>
    </Page>
  );
}
