import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Badge, Loaded, Page, Problem } from '../../../shared/ui/states.tsx';
import type { IThreadSummary } from '../../contracts/history/sessions.ts';
import { History } from '../conversation/history.ts';
import type { IMark } from '../conversation/mark.ts';
import { Timeline } from '../conversation/timeline.tsx';
import { baseName } from '../parts/format.ts';
import { NAME_RULES, requireFreeName } from '../parts/thread-name.ts';
import { useProject } from '../state/project.ts';
import { useControllerQuery, usePolling } from '../state/queries.ts';

/** How often another program's session is polled, since it sends no item events. */
const FOLLOW_MS = 2000;

function Adoption({
  summary: { provider, nativeId, state },
  isOpen,
}: {
  summary: IThreadSummary;
  isOpen: boolean;
}): VNode {
  const project = useProject();
  const adopting = useWork();
  const onSubmit = (event: SubmitEvent): void => {
    const name = String(new FormData(event.currentTarget as HTMLFormElement).get('name') ?? '').trim() || undefined;
    event.preventDefault();
    adopting.run(async () => {
      await requireFreeName(project, name);
      project.go(
        'thread',
        (
          await project.hq.threads.adopt(nativeId, {
            provider,
            name,
            operatorConfirmation: 'Adopted from the dashboard',
          })
        ).id,
      );
    });
  };
  return (
    <div class="dock column">
      <Problem message={adopting.error} />
      <form class="card buttons" aria-label="Adopt" onSubmit={onSubmit}>
        <span class="grow sentence">
          {isOpen
            ? `This session is open in a terminal${state === 'waiting' ? ', and waits for you there' : ''}. Close it there to continue it here.`
            : 'This session was started elsewhere. Adopt it to continue it here.'}
        </span>
        {!isOpen && (
          <input type="text" name="name" aria-label="The thread's name" placeholder="Name (optional)" {...NAME_RULES} />
        )}
        <button type="submit" class={isOpen ? '' : 'primary'} aria-disabled={adopting.isBusy}>
          Adopt
        </button>
      </form>
    </div>
  );
}

function OpenSession({
  summary,
  mark,
  reloadSummary,
}: {
  summary: IThreadSummary;
  mark: IMark | undefined;
  reloadSummary(): void;
}): VNode {
  const project = useProject();
  const { provider, workspaceRoot, nativeId, name, preview, state } = summary;
  const history = useControllerQuery(nativeId, () => History.ofSession(project, { provider, workspaceRoot, nativeId }));
  const isOpen = ['running', 'waiting', 'idle'].includes(state);
  const { value: capabilities } = useControllerQuery(provider, () => project.hq.provider(provider).capabilities());
  const follow = async (): Promise<void> => {
    reloadSummary();
    if ((await history.value?.readLater()) === false) history.reload();
  };
  usePolling(follow, capabilities?.operations.sharedHistory?.state === 'supported' ? FOLLOW_MS : null);
  return (
    <>
      <header class="bar">
        <h1>{name ?? preview ?? 'Session'}</h1>
        {state !== 'unknown' && <Badge state={state} />}
        <span class="facts grow" title={workspaceRoot}>
          {provider} · {baseName(workspaceRoot)}
        </span>
      </header>
      <Timeline query={history} mark={mark} />
      <Adoption key={state} summary={summary} isOpen={isOpen} />
    </>
  );
}

/** A session that another program started. It redirects to the thread if the controller has adopted the session. */
export function SessionView({
  provider,
  nativeId,
  mark,
}: {
  provider: string;
  nativeId: string;
  mark: IMark | undefined;
}): VNode {
  const project = useProject();
  const query = useControllerQuery(
    nativeId,
    async () => (await project.hq.sessions.get(nativeId, { provider })).summary,
    'terminals',
  );
  const managedId = query.value?.managedId;
  useEffect(() => {
    if (managedId) location.replace(project.href('thread', managedId, ...(mark ? [mark.id, mark.phrase ?? ''] : [])));
  }, [managedId]);
  if (query.value && !managedId) return <OpenSession summary={query.value} mark={mark} reloadSummary={query.reload} />;
  return (
    <Page title="Session">
      <Loaded query={query} what="Finding the session">
        {() => null}
      </Loaded>
    </Page>
  );
}
