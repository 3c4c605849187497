// Chooses the screen for an address. A route is `p/PROJECT/PLACE/...`, or just `PLACE/...` for the project that was last shown.

import type { VNode } from 'preact';
import { useEffect, useErrorBoundary } from 'preact/hooks';
import { Action } from '../../shared/ui/action.tsx';
import { messageOf, useWork } from '../../shared/ui/hooks.ts';
import { href } from '../../shared/ui/route.ts';
import { Empty, Loading, Page, Problem } from '../../shared/ui/states.tsx';
import { BatchView } from './jobs/batch.tsx';
import { JobBoard } from './jobs/board.tsx';
import { ComparisonView } from './jobs/comparison.tsx';
import { Cost } from './jobs/cost.tsx';
import { JobView } from './jobs/job.tsx';
import { NewJob } from './jobs/new-job.tsx';
import { connection } from './state/connection.ts';
import { type Project, ProjectContext } from './state/project.ts';
import { callServer } from './state/server.ts';
import { Devices } from './views/devices.tsx';
import { Inbox } from './views/inbox.tsx';
import { NewThread } from './views/new-thread.tsx';
import { Plans, PlanView } from './views/plans.tsx';
import { Projects } from './views/projects.tsx';
import { Search } from './views/search.tsx';
import { SessionView } from './views/session.tsx';
import { TaskView } from './views/task.tsx';
import { Tasks } from './views/tasks.tsx';
import { ThreadView } from './views/thread.tsx';
import { Usage } from './views/usage.tsx';

function projectScreen([place, first = '', second, third, fourth]: string[]): VNode | undefined {
  switch (place) {
    case 'thread':
      return <ThreadView threadId={first} mark={second ? { id: second, phrase: third } : undefined} />;
    case 'session':
      return (
        <SessionView
          provider={first}
          nativeId={second ?? ''}
          mark={third ? { id: third, phrase: fourth } : undefined}
        />
      );
    case 'new':
      return <NewThread />;
    case 'tasks':
      return first ? <TaskView taskId={first} /> : <Tasks />;
    case 'jobs':
      return first === 'new' ? <NewJob /> : first ? <JobView jobId={first} /> : <JobBoard />;
    case 'batch':
      return <BatchView batchId={first} />;
    case 'compare':
      return <ComparisonView batchId={first} />;
    case 'cost':
      return <Cost />;
    case 'plans':
      return first ? <PlanView directory={first} /> : <Plans />;
    case 'quotas':
      return <Usage />;
    default:
      return undefined;
  }
}

/** Opening one of a project's screens starts its controller, as a command would. One that stops later is left stopped. */
function InProject({ project, children }: { project: Project; children: VNode }): VNode {
  const starting = useWork();
  const { state } = project.view;
  const start = (): Promise<unknown> => callServer('project-start', { id: project.id });
  useEffect(() => void (state === 'stopped' && starting.run(start)), []);
  return (
    <ProjectContext value={project}>
      {state !== 'running' && (project.isReady || state !== 'stopped' || starting.error) && (
        <p class="offline" role="status">
          {state === 'stopped'
            ? `The controller of ${project.name} ${starting.isBusy ? 'is starting' : 'has stopped'}.`
            : `The controller of ${project.name} is not answering.`}
          {state === 'stopped' && !starting.isBusy && (
            <Action work={starting} act={start}>
              Start it
            </Action>
          )}
        </p>
      )}
      {project.isReady && starting.error && <Problem message={starting.error} />}
      {project.isReady ? (
        children
      ) : (
        <Page title={project.name}>
          {starting.error ? <Problem message={starting.error} /> : <Loading what="Reaching its controller" />}
        </Page>
      )}
    </ProjectContext>
  );
}

/** The screen that a route selects, inside an error boundary. `route` is what follows the project. */
export function View({ route, project }: { route: string[]; project: Project | undefined }): VNode {
  const [error, retry] = useErrorBoundary();
  const [place, first = ''] = route;
  if (error)
    return (
      <Page title="This view has failed">
        <Problem message={messageOf(error)} retry={retry} />
      </Page>
    );
  if (place === 'search') return <Search text={first} />;
  if (place === 'projects' && connection.site?.isShared) return <Projects />;
  if (place === 'devices' && connection.site?.isShared) return <Devices />;
  const screen = projectScreen(route);
  if (!screen) return <Inbox />;
  if (project) return <InProject project={project}>{screen}</InProject>;
  return (
    <Page title="No such project">
      <Empty icon="folder" title="That project is not in the list">
        <a class="button primary" href={href('projects')}>
          See the projects
        </a>
      </Empty>
    </Page>
  );
}
