// `compare` and `pick`.

import { describeKept } from '../../../controller/contracts/jobs/job-state.ts';
import type { IPick } from '../../../controller/contracts/jobs/jobs.ts';
import type { IInvocation } from '../../framework/index.ts';
import { plain, printResult, printText } from '../../framework/index.ts';
import { declined, shouldAsk, withClient } from '../common/index.ts';
import { describeChange } from '../worktree/file-changes.ts';
import { describeComparison, describeOutcome } from './describe.ts';

type IPickValues = {
  thread: string;
  message: string | undefined;
  squash: boolean;
  check: string | undefined;
  yes: boolean;
};

export function compare(invocation: IInvocation<{ batch: string | undefined }>): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const comparison = await hq.jobs.compare(invocation.values.batch);
    return printResult(invocation, 'compare', comparison, () => describeComparison(comparison));
  });
}

function describeOther({ name, branch, folder, keptBecause }: IPick['others'][number]): string {
  if (keptBecause) return `${name} keeps its worktree. ${keptBecause}`;
  return `${name} is cleared. ${describeKept({ branch, folder }) ?? 'It had no work to keep.'}`;
}

export function pick(invocation: IInvocation<IPickValues>): Promise<number | undefined> {
  const { thread, message, squash, check } = invocation.values;
  return withClient(invocation, async (hq): Promise<number | undefined> => {
    const job = await hq.jobs.get(thread);
    const wasPicked = job.batchId !== null && (await hq.jobs.getBatch(job.batchId)).pickedJobId === job.id;
    const preview =
      job.threadId && job.batchId && !wasPicked && shouldAsk(invocation)
        ? await hq.worktrees.previewMerge(job.threadId, { squash })
        : null;
    if (preview && !preview.refusal) {
      printText(`${plain(`Job ${describeOutcome(job)}\n${describeChange(preview)}`)}`);
      if (!(await confirm('Merge this, and clear the others?'))) return declined();
    }
    const result = await hq.jobs.pick(job.id, { message, squash, check, expectedDigest: preview?.digest });
    return printResult(invocation, 'pick', result, () =>
      [
        wasPicked ? `${job.threadName} was picked already, and nothing more was merged.` : `Merged ${job.threadName}.`,
        ...result.others.map(describeOther),
      ].join('\n'),
    );
  });
}
