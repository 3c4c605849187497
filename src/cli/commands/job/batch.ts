// `batch`, `batch wait` and `batch cancel`.

import type { HqClient } from '../../../controller/client/sdk/index.ts';
import { describeLimits, nameAgent } from '../../../controller/contracts/jobs/job-state.ts';
import type { IBacklogEntry, IBatch } from '../../../controller/contracts/jobs/jobs.ts';
import { HqError } from '../../../shared/base/errors.ts';
import type { IInvocation } from '../../framework/index.ts';
import { printNote, printResult, printWarning } from '../../framework/index.ts';
import { withClient } from '../common/index.ts';
import { describeJobs, describeTotals, exitStatusOfBatch, printDetached } from './describe.ts';
import type { IBatchValues } from './flags.ts';
import { followBatch } from './follow-batch.ts';
import { readBatchOptions } from './options.ts';

const ACTIONS: Record<IBacklogEntry['action'], string> = {
  run: 'would run',
  'run-again': 'would run again',
  passed: 'has passed',
  'under-way': 'is under way',
};

function describeEntry({ name, line, action, agent, needs, checks, limits, prompt }: IBacklogEntry): string {
  const facts = [
    needs.length > 0 && `Needs: ${needs.join(', ')}`,
    ...checks.map((check) => `Check: ${check}`),
    describeLimits(limits) && `Limits: ${describeLimits(limits)}`,
  ];
  const lines = [...prompt.split('\n').map((text) => `| ${text}`), ...facts.filter(Boolean)];
  return [`${name} (line ${line}, ${nameAgent(agent)}) ${ACTIONS[action]}`, ...lines.map((text) => `  ${text}`)].join(
    '\n',
  );
}

async function showBatch(hq: HqClient, invocation: IInvocation, started: IBatch): Promise<number> {
  const batch = await followBatch(hq, started);
  const jobs = (await hq.jobs.list({ batch: batch.id })).reverse();
  printResult(
    invocation,
    'batch',
    { ...batch, jobs },
    () => `${jobs.length > 0 ? `\n${describeJobs(jobs)}\n\n` : ''}Batch ${batch.name}: ${describeTotals(batch)}`,
  );
  return exitStatusOfBatch(batch);
}

export async function batch(invocation: IInvocation<IBatchValues>): Promise<number | undefined> {
  const { values } = invocation;
  const options = { ...(await readBatchOptions(values.file, values)), name: values.name };
  return withClient(invocation, async (hq): Promise<number | undefined> => {
    if (values.dryRun) {
      const preview = await hq.jobs.previewBatch(options);
      const count = preview.entries.filter(({ action }) => action.startsWith('run')).length;
      return printResult(invocation, 'batch-preview', preview, () =>
        [
          ...preview.entries.map(describeEntry),
          `Batch ${preview.name}: ${count} of ${preview.entries.length} would run. Nothing was started.`,
        ].join('\n\n'),
      );
    }
    const { warning, ...started } = await hq.jobs.startBatch(options);
    if (warning) printWarning(warning);
    if (values.detach) return printDetached(invocation, 'batch', started);
    if (!invocation.isJson)
      printNote(
        started.endedAt === null
          ? `Batch ${started.name} is running, and goes on if you leave.`
          : 'Nothing in the backlog is left to run.',
      );
    return showBatch(hq, invocation, started);
  });
}

export function wait(invocation: IInvocation<{ batch: string | undefined }>): Promise<number> {
  const { batch: given } = invocation.values;
  return withClient(invocation, async (hq): Promise<number> => {
    const found =
      given === undefined
        ? (await hq.request({ kind: 'batches', limit: 1 })).result.data[0]
        : await hq.jobs.getBatch(given);
    if (!found)
      throw new HqError('JG_AGENT_HQ_NOT_FOUND', 'There is no batch yet. "jg-agent-hq batch FILE" starts one.');
    return showBatch(hq, invocation, found);
  });
}

export function cancel(invocation: IInvocation<{ batch: string }>): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    await hq.jobs.cancelAll(invocation.values.batch);
    const ended = await hq.jobs.waitForBatch(invocation.values.batch);
    return printResult(invocation, 'batch', ended, () => `Batch ${ended.name}: ${describeTotals(ended)}`);
  });
}
