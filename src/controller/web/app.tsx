import type { VNode } from 'preact';
import { useEffect, useErrorBoundary, useRef } from 'preact/hooks';
import { ignore } from '../../shared/base/async.ts';
import { Frame } from '../../shared/ui/frame.tsx';
import { messageOf } from '../../shared/ui/hooks.ts';
import { currentRoute } from '../../shared/ui/route.ts';
import { Empty, Loading, Page, Problem } from '../../shared/ui/states.tsx';
import { JobBoard } from './jobs/board.tsx';
import { ComparisonView } from './jobs/comparison.tsx';
import { Cost } from './jobs/cost.tsx';
import { JobView } from './jobs/job.tsx';
import { NewJob } from './jobs/new-job.tsx';
import { Keys } from './keys.tsx';
import { Sidebar } from './sidebar.tsx';
import { connection } from './state/connection.ts';
import { notifyOf } from './state/notifications.ts';
import { type ITaskQuestion, useTaskQuestions } from './state/questions.ts';
import { type ISessionRow, useSessions } from './state/sessions.ts';
import { MAX_SUBSCRIBERS } from './state/tabs.ts';
import { Inbox } from './views/inbox.tsx';
import { NewThread } from './views/new-thread.tsx';
import { Plans, PlanView } from './views/plans.tsx';
import { Search } from './views/search.tsx';
import { SessionView } from './views/session.tsx';
import { Tasks, TaskView } from './views/tasks.tsx';
import { ThreadView } from './views/thread.tsx';
import { Usage } from './views/usage.tsx';

const LOST = 'The controller is not answering. If it was stopped, run "jg-agent-hq ui", and this page will carry on.';
const CROWDED = `Only ${MAX_SUBSCRIBERS} windows can follow the controller at once. Close or hide another.`;

/** The screen that the address selects, inside an error boundary. */
function View({
  route: [place, first = '', second, third],
  ...inbox
}: {
  route: string[];
  rows: ISessionRow[] | undefined;
  questions: ITaskQuestion[];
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
    case 'jobs':
      return first === 'new' ? <NewJob /> : first ? <JobView jobId={first} /> : <JobBoard />;
    case 'compare':
      return <ComparisonView batchId={first} />;
    case 'cost':
      return <Cost />;
    case 'plans':
      return first ? <PlanView directory={first} /> : <Plans />;
    case 'quotas':
      return <Usage />;
    default:
      return <Inbox {...inbox} />;
  }
}

function Shell(): VNode {
  const route = currentRoute();
  const sessions = useSessions();
  const questions = useTaskQuestions();
  const keys = useRef<HTMLDialogElement>(null);
  const waitingCount = (sessions.rows?.filter(({ needsPerson }) => needsPerson).length ?? 0) + questions.length;
  const path = route.join('/');
  useEffect(() => {
    document.title = `${waitingCount ? `(${waitingCount}) ` : ''}Agent HQ`;
  }, [waitingCount]);
  return (
    <Frame
      path={path}
      menuLabel="Sessions and places"
      hasNews={waitingCount > 0}
      sidebar={
        <Sidebar
          sessions={sessions}
          waitingCount={waitingCount}
          place={route[0] ?? ''}
          showKeys={() => keys.current?.showModal()}
        />
      }
      dialogs={<Keys dialog={keys} />}
    >
      {connection.state !== 'live' && (
        <p class="offline" role="status">
          <span class="spinner" /> {connection.state === 'crowded' ? CROWDED : LOST}
        </p>
      )}
      <View key={path} route={route} rows={sessions.rows} questions={questions} />
    </Frame>
  );
}

/** Connects to the controller, and shows the dashboard once the connection has been live. */
export function App(): VNode {
  const hasBeenLive = useRef(false);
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
      {state === 'connecting' || state === 'crowded' ? (
        <Loading what={state === 'crowded' ? CROWDED : 'Connecting'} />
      ) : (
        <Empty icon="alert" title={state === 'lost' ? 'The controller is not answering' : 'This page is not signed in'}>
          <p>Run this in your project, and open the link that it gives:</p>
          <code>jg-agent-hq ui</code>
        </Empty>
      )}
    </main>
  );
}
