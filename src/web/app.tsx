import type { VNode } from 'preact';
import { useEffect, useErrorBoundary, useRef, useState } from 'preact/hooks';
import { ignore } from '../platform/async.ts';
import { Keys } from './keys.tsx';
import { Icon } from './parts/icon.tsx';
import { Empty, Loading, Page, Problem } from './parts/states.tsx';
import { Sidebar } from './sidebar.tsx';
import { connection } from './state/connection.ts';
import { messageOf, useTopics } from './state/hooks.ts';
import { notifyOf } from './state/notifications.ts';
import { useRoute } from './state/route.ts';
import { type ISessionRow, useSessions } from './state/sessions.ts';
import { Inbox } from './views/inbox.tsx';
import { NewThread } from './views/new-thread.tsx';
import { Plans, PlanView } from './views/plans.tsx';
import { Search } from './views/search.tsx';
import { SessionView } from './views/session.tsx';
import { Tasks, TaskView } from './views/tasks.tsx';
import { ThreadView } from './views/thread.tsx';
import { Usage } from './views/usage.tsx';

function View({
  route: [place, first = '', second, third],
  rows,
}: {
  route: string[];
  rows: ISessionRow[] | undefined;
}): VNode {
  const [error, retry] = useErrorBoundary();
  if (error)
    return (
      <Page title="This view has failed">
        <Problem message={messageOf(error)} retry={retry} />
      </Page>
    );
  switch (place) {
    case 'thread':
      return <ThreadView threadId={first} markedId={second} />;
    case 'session':
      return <SessionView provider={first} nativeId={second ?? ''} markedId={third} />;
    case 'new':
      return <NewThread />;
    case 'search':
      return <Search text={first} />;
    case 'tasks':
      return first ? <TaskView taskId={first} /> : <Tasks />;
    case 'plans':
      return first ? <PlanView directory={first} /> : <Plans />;
    case 'quotas':
      return <Usage />;
    default:
      return <Inbox rows={rows} />;
  }
}

function Shell(): VNode {
  const [route, sessions] = [useRoute(), useSessions()];
  const [isMenuOpen, setMenuOpen] = useState(false);
  const keys = useRef<HTMLDialogElement>(null);
  const waitingCount = sessions.rows?.filter(({ needsPerson }) => needsPerson).length;
  const path = route.join('/');
  useEffect(() => setMenuOpen(false), [path]);
  useEffect(() => {
    document.title = `${waitingCount ? `(${waitingCount}) ` : ''}Agent HQ`;
  }, [waitingCount]);
  return (
    <div class={`shell${isMenuOpen ? ' menu-open' : ''}`}>
      <aside class="menu" aria-label="Menu">
        <button
          type="button"
          class="quiet"
          aria-label="Sessions and places"
          aria-controls="sidebar"
          aria-expanded={isMenuOpen}
          onClick={() => setMenuOpen(!isMenuOpen)}
        >
          <Icon name={isMenuOpen ? 'close' : 'menu'} />
          {Boolean(waitingCount) && !isMenuOpen && <span class="dot warn" />}
        </button>
      </aside>
      <Sidebar sessions={sessions} place={route[0] ?? ''} showKeys={() => keys.current?.showModal()} />
      <main>
        {connection.state === 'lost' && (
          <p class="offline" role="status">
            <span class="spinner" /> The controller is not answering. This page will carry on when it is back.
          </p>
        )}
        <View key={path} route={route} rows={sessions.rows} />
      </main>
      <Keys dialog={keys} />
    </div>
  );
}

export function App(): VNode {
  const hasBeenLive = useRef(false);
  useTopics('connection');
  useEffect(() => {
    connection.onEvent = (event): void => void notifyOf(event).catch(ignore);
    void connection.follow();
  }, []);
  const { state } = connection;
  hasBeenLive.current ||= state === 'live';
  if (hasBeenLive.current && state !== 'signed-out') return <Shell />;
  return (
    <main class="alone">
      <h1>Agent HQ</h1>
      {state === 'connecting' ? (
        <Loading what="Connecting" />
      ) : (
        <Empty icon="alert" title={state === 'lost' ? 'The controller is not answering' : 'This page is not signed in'}>
          <p>Run this in your project, and open the link that it gives:</p>
          <code>jg-agent-hq ui</code>
        </Empty>
      )}
    </main>
  );
}
