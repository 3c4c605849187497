// The `schedule` commands.

import type { IAddScheduleOptions } from '../../../controller/client/sdk/index.ts';
import type { ISchedule } from '../../../controller/contracts/jobs/schedules.ts';
import { ago } from '../../../shared/base/time.ts';
import type { IInvocation } from '../../framework/index.ts';
import { printNote, printResult, readPrompt, UsageError } from '../../framework/index.ts';
import { shortId, table } from '../../terminal/index.ts';
import { withClient } from '../common/index.ts';
import type { IScheduleValues } from './flags.ts';
import { readBatchOptions, readJobOptions, readLimits } from './options.ts';

type INamed = IInvocation<{ schedule: string }>;

const NO_SERVICE =
  'It runs only while the controller does, and so not after a restart of this machine or a "jg-agent-hq stop". "jg-agent-hq service install" mends that.';

function nextOf({ isPaused, nextAt, timeZone }: ISchedule): string {
  if (isPaused || nextAt === null) return isPaused ? 'paused' : 'never again';
  return `${new Date(nextAt).toLocaleString('sv', { timeZone }).slice(0, -3)} ${timeZone}`;
}

async function readWork(values: IScheduleValues): Promise<IAddScheduleOptions['work']> {
  const { batch, prompt, on: agents, thread } = values;
  if (batch !== undefined) {
    if (prompt.length + agents.length > 0 || thread !== undefined)
      throw new UsageError('--batch goes with no PROMPT, --on or --thread');
    return { kind: 'batch', ...(await readBatchOptions(batch, values)) };
  }
  if (
    (values.jobs ?? values.format ?? values.eachMaxCost ?? values.eachMaxTokens ?? values.eachTimeLimit) !== undefined
  )
    throw new UsageError('--jobs, --format and the --each- limits go with --batch');
  if (agents.length > 0 && thread !== undefined) throw new UsageError('Give --on or --thread, not both');
  const options = { ...readJobOptions(values), prompt: await readPrompt(prompt) };
  return agents.length > 0
    ? { kind: 'comparison', ...options, agents, budget: readLimits(values) }
    : { kind: 'job', ...options, thread, limits: readLimits(values) };
}

export async function add(invocation: IInvocation<IScheduleValues>): Promise<undefined> {
  const { cron, at, timeZone, name } = invocation.values;
  if ((cron === undefined) === (at === undefined)) throw new UsageError('Give --cron or --at');
  const work = await readWork(invocation.values);
  return withClient(invocation, async (hq): Promise<undefined> => {
    const schedule = await hq.schedules.add({ cron, at, timeZone, name, work });
    printResult(invocation, 'schedule', schedule, () => `Schedule ${schedule.name} next runs at ${nextOf(schedule)}.`);
    if (!schedule.hasService) printNote(NO_SERVICE);
  });
}

export function list(invocation: IInvocation): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const data = await hq.schedules.list();
    const rows = data.map((each) => ({
      name: each.name,
      when: each.cron ?? 'once',
      next: nextOf(each),
      last: each.last && `${each.last.state}, ${ago(each.last.at)}`,
      work: each.title,
    }));
    const problems = data.flatMap(({ name, last }) =>
      last?.problem ? `${name} could not start: ${last.problem}` : [],
    );
    return printResult(invocation, 'schedules', { data }, () =>
      data.length > 0 ? [table(rows, 0), ...problems].join('\n') : 'There is no schedule.',
    );
  });
}

function change(
  invocation: INamed,
  method: 'pause' | 'resume' | 'remove' | 'run',
  describe: (schedule: ISchedule) => string,
): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const schedule = await hq.schedules[method](invocation.values.schedule);
    return printResult(invocation, 'schedule', schedule, () => `Schedule ${schedule.name} ${describe(schedule)}`);
  });
}

export function pause(invocation: INamed): Promise<undefined> {
  return change(invocation, 'pause', ({ name }) => `is paused. To go on: jg-agent-hq schedule resume ${name}`);
}

export function resume(invocation: INamed): Promise<undefined> {
  return change(invocation, 'resume', (schedule) =>
    schedule.nextAt === null ? 'has no further time.' : `next runs at ${nextOf(schedule)}.`,
  );
}

export function remove(invocation: INamed): Promise<undefined> {
  return change(invocation, 'remove', () => 'is removed.');
}

export function run(invocation: INamed): Promise<undefined> {
  return change(
    invocation,
    'run',
    ({ last }) =>
      `has started. Follow it with: jg-agent-hq ${last?.jobId ? 'job' : 'batch'} wait ${shortId(last?.jobId ?? last?.batchId ?? '')}`,
  );
}
