import type { HqClient } from '../../../client/sdk/client.ts';
import { limitsSpending } from '../limits.ts';
import type { IJobWithBatch } from '../store/running.ts';

/** Whether a job's thread is to be metered. With only a time limit it is where it can be, since a metered agent ends with its controller. */
export async function needsMetering(hq: HqClient, { job, batch }: IJobWithBatch, provider: string): Promise<boolean> {
  if (limitsSpending(job.limits) || limitsSpending(batch?.budget)) return true;
  if ((job.limits.timeLimitMs ?? batch?.budget.timeLimitMs) === undefined) return false;
  return (await hq.provider(provider).capabilities()).operations.metering?.state === 'supported';
}
