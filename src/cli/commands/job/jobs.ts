// `job list`, `show`, `wait`, `cancel` and `retry`.

import type { IHqResult } from '../../../controller/contracts/commands.ts';
import {
  ACTIVE_STATES,
  describeLimits,
  describeTurn,
  nameAgent,
  stateLabel,
} from '../../../controller/contracts/jobs/job-state.ts';
import type { IJobState } from '../../../controller/contracts/jobs/jobs.ts';
import { formatCost } from '../../../controller/contracts/threads/spending-sums.ts';
import { age } from '../../../shared/base/time.ts';
import type { IInvocation } from '../../framework/index.ts';
import { printEnvelope, printResult, printText, UsageError, wantsJson } from '../../framework/index.ts';
import { shortId, table } from '../../terminal/index.ts';
import { readRules, withClient } from '../common/index.ts';
import type { ILimitValues, IPageValues, IRuleValues } from '../flags.ts';
import { describeOutcome, printDetached } from './describe.ts';
import { showJob } from './follow-job.ts';
import { readLimits } from './options.ts';

export function list(
  invocation: IInvocation<IPageValues & { batch: string | undefined; state: IJobState[] }>,
): Promise<undefined> {
  const { batch, state, limit, cursor } = invocation.values;
  return withClient(invocation, async (hq): Promise<undefined> => {
    const { result } = await hq.request({
      kind: 'jobs',
      batch,
      states: state.length > 0 ? state : undefined,
      limit,
      cursor,
    });
    const rows = result.data.map((job) => ({
      id: shortId(job.id),
      name: job.name,
      state: stateLabel(job),
      agent: nameAgent(job.agent),
      cost: formatCost(job.spending),
      age: age(job.updatedAt),
      prompt: job.title,
    }));
    const more = result.nextCursor ? `\nFor more: --cursor ${result.nextCursor}` : '';
    if (wantsJson(invocation)) return printEnvelope('jobs', result);
    return printText(rows.length > 0 ? `${table(rows, 0)}${more}\n` : 'There is no such job.\n');
  });
}

function describeWhole(job: IHqResult<'job'>): string {
  const { id, threadName, needs, checks, retries, limits, prompt, turns, failedCheck, answer, nextCommand } = job;
  const section = (title: string, text: string | null): string | null =>
    text && `\n${title}\n${text.trimEnd().replace(/^/gm, '  ')}`;
  return [
    `Job ${describeOutcome(job)}`,
    `ID: ${id}`,
    threadName && `Thread: ${threadName}`,
    needs.length > 0 && `Needs: ${needs.join(', ')}`,
    describeLimits(limits) && `Limits: ${describeLimits(limits)}`,
    section('Prompt', prompt ?? job.title),
    section(`Checks, with ${retries} ${retries === 1 ? 'retry' : 'retries'}`, checks.join('\n')),
    section('Turns', turns.map((turn, at) => `${at + 1}. ${describeTurn(turn)}`).join('\n')),
    failedCheck && section(`Output of ${failedCheck.command}`, failedCheck.output),
    section('Answer', answer),
    nextCommand && `\nNext: ${nextCommand}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function show(invocation: IInvocation<{ job: string }>): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const job = await hq.jobs.get(invocation.values.job);
    return printResult(invocation, 'job', job, () => describeWhole(job));
  });
}

export function wait(invocation: IInvocation<{ job: string; stream: boolean }>): Promise<number> {
  return withClient(invocation, async (hq) =>
    showJob(hq, invocation, await hq.jobs.get(invocation.values.job), { isOwn: false }),
  );
}

export function cancel(invocation: IInvocation<{ job: string | undefined; all: boolean }>): Promise<undefined> {
  const { job: given, all } = invocation.values;
  if (all === (given !== undefined)) throw new UsageError('Give JOB or --all');
  return withClient(invocation, async (hq): Promise<undefined> => {
    if (given === undefined) {
      const count = await hq.jobs.cancelAll();
      for (const { id } of await hq.jobs.list({ states: [...ACTIVE_STATES] })) await hq.jobs.wait(id);
      return printResult(invocation, 'batch-cancel', { count }, () => `Jobs canceled: ${count}.`);
    }
    const job = await hq.jobs.cancel(given);
    return printResult(invocation, 'job', job, () => `Job ${describeOutcome(job)}`);
  });
}

export function retry(
  invocation: IInvocation<ILimitValues & IRuleValues & { job: string; detach: boolean; stream: boolean }>,
): Promise<number> {
  const { values } = invocation;
  const changes = { limits: readLimits(values), rules: readRules(values) };
  return withClient(invocation, async (hq): Promise<number> => {
    const job = await hq.jobs.retry(values.job, changes);
    return values.detach ? printDetached(invocation, 'job', job) : showJob(hq, invocation, job, { isOwn: true });
  });
}
