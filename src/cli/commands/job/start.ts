// `run` with a check, a limit or several agents.

import { resolve } from 'node:path';
import type { HqClient, ISkillInvocation } from '../../../controller/client/sdk/index.ts';
import type { IInvocation } from '../../framework/index.ts';
import { EXIT, printResult, printWarning, UsageError } from '../../framework/index.ts';
import { readOutputSchema, withClient } from '../common/index.ts';
import type { IJobRunValues } from '../turn/flags.ts';
import { describeComparison, exitStatusOfBatch, printDetached } from './describe.ts';
import { followBatch } from './follow-batch.ts';
import { showJob } from './follow-job.ts';
import { readJobOptions, readLimits } from './options.ts';

interface IRunParts {
  id: string | undefined;
  readContent(): Promise<string | ISkillInvocation>;
  /** Gives the name or the ID of the thread that the flags choose. */
  findThread(hq: HqClient): Promise<string | undefined>;
}

export async function startJob(
  invocation: IInvocation<IJobRunValues>,
  { id, readContent, findThread }: IRunParts,
): Promise<number> {
  const { values } = invocation;
  const { on: agents, detach } = values;
  if (agents.length === 1) throw new UsageError('--on takes two agents or more. For one, give --provider');
  if (agents.length > 0 && (values.continue || values.provider))
    throw new UsageError('--on goes with neither --continue nor --provider');
  const options = {
    ...readJobOptions(values),
    id,
    limits: readLimits(values),
    outputSchema: readOutputSchema(values.outputSchema),
    files: values.file.map((path) => resolve(path)),
  };
  const content = await readContent();
  const asked = {
    ...options,
    ...(typeof content === 'string'
      ? { prompt: content }
      : { skill: content.skill, prompt: content.arguments || undefined }),
  };
  return withClient(invocation, async (hq): Promise<number> => {
    if (agents.length === 0) {
      const { warning, ...job } = await hq.jobs.start({ ...asked, thread: await findThread(hq) });
      if (warning) printWarning(warning);
      return detach
        ? printDetached(invocation, 'job', job)
        : showJob(hq, invocation, job, { isOwn: true, hasSchema: options.outputSchema !== undefined });
    }
    const { warning, ...batch } = await hq.jobs.startComparison({ ...asked, agents, name: values.thread });
    if (warning) printWarning(warning);
    if (detach) return printDetached(invocation, 'batch', batch);
    const { endedAt } = await followBatch(hq, batch);
    const comparison = await hq.jobs.compare(batch.id);
    printResult(invocation, 'compare', comparison, () => describeComparison(comparison));
    if (endedAt === null) return EXIT.uncertain;
    return comparison.batch.counts.passed ? EXIT.done : exitStatusOfBatch(comparison.batch);
  });
}
