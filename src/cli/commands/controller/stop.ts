import { existsSync } from 'node:fs';
import { statePaths } from '../../../controller/client/index.ts';
import { stopController } from '../../../controller/client/stop.ts';
import type { IHqResult } from '../../../controller/contracts/commands.ts';
import { toHqError } from '../../../shared/base/errors.ts';
import { EXIT, type IInvocation, printResult } from '../../framework/index.ts';
import { explainOutsideProject } from './outside-project.ts';

type IBusyThread = NonNullable<IHqResult<'stop'>['threads']>[number];

function describeThread({ name, state, activeActionId, queuedCount, hasBackgroundWork }: IBusyThread): string {
  const turn = `Its turn was interrupted${activeActionId ? ` (input ${activeActionId})` : ''}.`;
  const facts = [
    state === 'starting' && 'Its start was cut short.',
    (state === 'running' || state === 'waiting') && turn,
    hasBackgroundWork && 'Its background work was ended.',
    queuedCount > 0 && `Paused inputs: ${queuedCount}. Run them with: jg-agent-hq queue-resume ${name}`,
  ];
  return `  ${name}: ${facts.filter(Boolean).join(' ')}`;
}

async function stopOne(stateRoot: string): Promise<{ threads: IBusyThread[] | null; lines: string[] }> {
  const threads = await stopController(stateRoot);
  const paths = statePaths(stateRoot);
  const when = existsSync(paths.service) ? 'the service or a command starts it' : 'a command starts it';
  const unfinished = existsSync(paths.due)
    ? [`Its jobs and schedules go on when ${when} again. "jg-agent-hq job cancel --all" ends the jobs.`]
    : [];
  const lines = threads?.map(describeThread) ?? ['It did not say which turns were running. Any that were are stopped.'];
  return { threads, lines: [...lines, ...unfinished] };
}

async function stopAll(invocation: IInvocation): Promise<number> {
  const { env } = invocation.location();
  const { listProjects, notAnswering, processStateOf } = await import('../../../controller/client/projects/index.ts');
  const hadDashboard = await (await import('../../../controller/entries/dashboard-control.ts')).stopDashboard(env);
  const stopping = listProjects(env)
    .filter((project) => processStateOf(project) !== 'stopped')
    .map(async (project) => {
      try {
        if (processStateOf(project) === 'not-answering') throw notAnswering(project);
        const { threads, lines } = await stopOne(project.stateRoot);
        return { project: project.name, state: 'stopped', threads, lines: [`${project.name} has stopped.`, ...lines] };
      } catch (error) {
        const { message } = toHqError(error);
        return {
          project: project.name,
          state: 'unknown',
          problem: message,
          lines: [`${project.name} may not have stopped. ${message}`],
        };
      }
    });
  const all = await Promise.all(stopping);
  const lines = [...all.flatMap((each) => each.lines), ...(hadDashboard ? ['The dashboard has stopped.'] : [])];
  printResult(
    invocation,
    'stop',
    { projects: all.map(({ lines: _lines, ...rest }) => rest) },
    () => lines.join('\n') || 'Nothing was running.',
  );
  return all.every(({ state }) => state === 'stopped') ? EXIT.done : EXIT.uncertain;
}

export async function stop(invocation: IInvocation<{ all: boolean }>): Promise<number | undefined> {
  if (invocation.values.all) return stopAll(invocation);
  const { threads, lines } = await stopOne(invocation.location().stateRoot).catch((error: unknown) =>
    explainOutsideProject(invocation.location(), error),
  );
  return printResult(invocation, 'stop', { state: 'stopped', threads }, () =>
    ['The controller has stopped.', ...lines].join('\n'),
  );
}
