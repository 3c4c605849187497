import { existsSync } from 'node:fs';
import { statePaths } from '../../../controller/client/index.ts';
import { stopController } from '../../../controller/client/stop.ts';
import type { IHqResult } from '../../../controller/contracts/commands.ts';
import { type IInvocation, printResult } from '../../framework/index.ts';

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

export async function stop(invocation: IInvocation): Promise<undefined> {
  const { stateRoot } = invocation.location();
  const threads = await stopController(stateRoot);
  const paths = statePaths(stateRoot);
  const when = existsSync(paths.service) ? 'the service or a command starts it' : 'a command starts it';
  const unfinished = existsSync(paths.due)
    ? [`Its jobs and schedules go on when ${when} again. "jg-agent-hq job cancel --all" ends the jobs.`]
    : [];
  const lines = threads?.map(describeThread) ?? ['It did not say which turns were running. Any that were are stopped.'];
  return printResult(invocation, 'stop', { state: 'stopped', threads }, () =>
    ['The controller has stopped.', ...lines, ...unfinished].join('\n'),
  );
}
