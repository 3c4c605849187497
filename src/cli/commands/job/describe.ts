// Words jobs, batches and comparisons for a terminal.

import {
  describeCounts,
  describeEffort,
  nameAgent,
  remarksOn,
  stateLabel,
  UNPASSED_STATES,
  waitsForPerson,
} from '../../../controller/contracts/jobs/job-state.ts';
import type { IBatch, IComparison, IJob, IJobState } from '../../../controller/contracts/jobs/jobs.ts';
import { formatCost, tokensOf } from '../../../controller/contracts/threads/spending-sums.ts';
import { formatDuration } from '../../../shared/base/time.ts';
import type { IInvocation } from '../../framework/index.ts';
import { EXIT, oneLine, printEnvelope, printText } from '../../framework/index.ts';
import { table } from '../../terminal/index.ts';

const REMARK_WIDTH = 400;

const JOB_EXIT_STATUSES: Partial<Record<IJobState, number>> = {
  passed: EXIT.done,
  failed: EXIT.failed,
  stopped: EXIT.failed,
  skipped: EXIT.failed,
  canceled: EXIT.interrupted,
};

export function exitStatusOf(job: IJob): number {
  return waitsForPerson(job) ? EXIT.needsPerson : (JOB_EXIT_STATUSES[job.state] ?? EXIT.uncertain);
}

export function exitStatusOfBatch({ counts, endedAt }: IBatch): number {
  if (endedAt === null || counts.uncertain) return EXIT.uncertain;
  return UNPASSED_STATES.some((state) => counts[state]) ? EXIT.failed : EXIT.done;
}

/** Prints the ID of work that has been recorded. */
export function printDetached(invocation: IInvocation, kind: 'job' | 'batch', started: IJob | IBatch): number {
  if (invocation.isJson) printEnvelope(kind, started);
  else printText(`${started.id}\n`);
  return EXIT.done;
}

export function localMinute(time: number): string {
  return new Date(time).toLocaleString('sv').slice(0, -3);
}

export function remarksFor(job: IJob): string[] {
  const resumption = job.resumesAt === null ? [] : [`It goes on at ${localMinute(job.resumesAt)}.`];
  return [...remarksOn(job), ...resumption].map((remark) => oneLine(remark, REMARK_WIDTH));
}

/** A job's state and figures in one line, with its remarks below. */
export function describeOutcome(job: IJob): string {
  return [
    `${job.name}: ${stateLabel(job)} (${describeEffort(job)})`,
    ...remarksFor(job).map((remark) => `  ${remark}`),
  ].join('\n');
}

/** A row for each job, with its remarks and its next command below it. */
export function describeJobs(jobs: readonly IJob[]): string {
  const rows = jobs.map((job) => ({
    job: job.name,
    state: stateLabel(job),
    agent: nameAgent(job.agent),
    turns: job.turns.length,
    time: formatDuration(job.elapsedMs),
    cost: formatCost(job.spending),
  }));
  const [head = '', ...lines] = table(rows, 0).split('\n');
  const details = (job: IJob): string[] => [
    ...remarksFor(job),
    ...(job.nextCommand && job.state !== 'queued' && job.state !== 'blocked' ? [`Next: ${job.nextCommand}`] : []),
  ];
  return [head, ...jobs.flatMap((job, at) => [lines[at], ...details(job).map((line) => `  ${line}`)])].join('\n');
}

export function describeTotals({ counts, spending }: Pick<IBatch, 'counts' | 'spending'>): string {
  return `${describeCounts(counts)}. ${tokensOf(spending).toLocaleString('en')} tokens, ${formatCost(spending)}.`;
}

export function describeComparison({ batch, rows }: IComparison): string {
  const columns = rows.map(({ job, changes }) => ({
    thread: job.threadName ?? job.name,
    agent: nameAgent(job.agent),
    state: job.id === batch.pickedJobId ? 'picked' : stateLabel(job),
    turns: job.turns.length,
    changes:
      changes &&
      `${changes.fileCount} ${changes.fileCount === 1 ? 'file' : 'files'} +${changes.added} -${changes.removed}`,
    time: formatDuration(job.elapsedMs),
    tokens: tokensOf(job.spending).toLocaleString('en'),
    cost: formatCost(job.spending),
  }));
  const notes = rows.flatMap(({ job, changes }) =>
    [
      ...(changes?.paths.length ? [oneLine(`Changed ${changes.paths.join(', ')}`, REMARK_WIDTH)] : []),
      ...remarksFor(job),
    ].map((note, at) => `${at === 0 ? `\n${job.threadName ?? job.name}\n` : ''}  ${note}`),
  );
  const [first, second] = rows.flatMap(({ job }) => job.threadName ?? []);
  const advice =
    batch.pickedJobId || !first
      ? []
      : [
          '',
          `Read one: jg-agent-hq diff ${first}${second ? ` [--against ${second}]` : ''}`,
          'Merge one: jg-agent-hq pick THREAD',
        ];
  return [table(columns, 0), ...notes, ...advice].join('\n');
}
