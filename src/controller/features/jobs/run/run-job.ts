// Runs one job to its end, or until the controller stops.

import { HqError, toHqError } from '../../../../shared/base/errors.ts';
import { isInDoubt } from '../../../contracts/doubt.ts';
import { ownClient } from '../services.ts';
import type { IEnding } from '../store/endings.ts';
import type { IJobRecord } from '../store/records.ts';
import type { JobRun } from './job-run.ts';
import { isPassing } from './job-run.ts';
import { PlanRunner } from './plan-runner.ts';
import { PromptRunner } from './prompt-runner.ts';

function endingAfter(thrown: unknown, { internal }: IJobRecord): IEnding {
  const error = toHqError(thrown);
  return (
    internal.stop ?? {
      state: isInDoubt(error) ? 'uncertain' : 'failed',
      reason: error.message,
      failure: error.toJSON(),
    }
  );
}

/** It throws, and leaves the job as it is, after an error that will pass. */
export async function runJob(run: JobRun, { workspaceRoot, plan }: IJobRecord, isRecovered: boolean): Promise<void> {
  const { services, jobId, leaving } = run;
  const { spec, ...needed } = await services.store.call('readJobInputs', jobId);
  if (!spec) return run.end({ state: 'failed', reason: 'Its prompt was pruned.' });
  await using hq = await ownClient(services, workspaceRoot, leaving);
  const runner = plan ? new PlanRunner(run, hq, spec) : new PromptRunner(run, hq, { spec, ...needed });
  const ending = await runner.finish(isRecovered).catch(async (error: unknown): Promise<IEnding> => {
    if (leaving.aborted || isPassing(error)) throw error;
    if (!(error instanceof HqError)) services.log(`Job ${jobId} failed`, error);
    return endingAfter(error, (await run.read()).job);
  });
  await runner.release(await run.read());
  await run.end(ending.failure?.code === 'JG_AGENT_HQ_THREAD_UNCERTAIN' ? { ...ending, state: 'uncertain' } : ending);
}
