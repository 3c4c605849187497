// `compare` and `pick`.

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
  const places = [
    branch && `Its work is on the branch ${branch}.`,
    folder && `Its ignored files are in ${folder}.`,
  ].filter(Boolean);
  return `${name} is cleared. ${places.join(' ') || 'It had no work to keep.'}`;
}

export function pick(invocation: IInvocation<IPickValues>): Promise<number | undefined> {
  const { thread, message, squash, check } = invocation.values;
  return withClient(invocation, async (hq): Promise<number | undefined> => {
    const job = await hq.jobs.get(thread);
    const preview =
      job.threadId && job.batchId && shouldAsk(invocation)
        ? await hq.worktrees.previewMerge(job.threadId, { squash })
        : null;
    if (preview && !preview.refusal) {
      printText(`${plain(`Job ${describeOutcome(job)}\n${describeChange(preview)}`)}`);
      if (!(await confirm('Merge this, and clear the others?'))) return declined();
    }
    const result = await hq.jobs.pick(job.id, { message, squash, check, expectedDigest: preview?.digest });
    return printResult(invocation, 'pick', result, () =>
      [`Merged ${result.picked.threadName}.`, ...result.others.map(describeOther)].join('\n'),
    );
  });
}
