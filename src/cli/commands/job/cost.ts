// `cost`.

import type { ICostReport } from '../../../controller/contracts/threads/spending.ts';
import { formatCost } from '../../../controller/contracts/threads/spending-sums.ts';
import type { IInvocation } from '../../framework/index.ts';
import { printResult } from '../../framework/index.ts';
import { table } from '../../terminal/index.ts';
import { findThread, withClient } from '../common/index.ts';
import { readSince } from './options.ts';

function describeCosts({ by, rows, total, unpricedModels }: ICostReport): string {
  if (rows.length === 0) return 'No turn has used any tokens.';
  const count = (tokens: number): string => tokens.toLocaleString('en');
  const lines = [...rows, { key: 'total', ...total }].map((row) => ({
    [by]: row.key,
    input: count(row.inputTokens),
    output: count(row.outputTokens),
    cost: formatCost(row),
  }));
  const notes = [
    total.isEstimate && '~ marks an estimate from list prices.',
    unpricedModels.length > 0 &&
      `No price is known for ${unpricedModels.join(', ')}. Give one under "prices" in the configuration.`,
    total.isIncomplete && 'A turn was cut off before all its tokens were counted.',
  ];
  return [table(lines, 0), ...notes.filter(Boolean)].join('\n');
}

export function cost(
  invocation: IInvocation<{ by: ICostReport['by'] | undefined; since: string | undefined; thread: string | undefined }>,
): Promise<undefined> {
  const { by, thread } = invocation.values;
  const since = readSince(invocation.values.since);
  return withClient(invocation, async (hq): Promise<undefined> => {
    const result = await hq.cost({
      by,
      since,
      threadId: thread === undefined ? undefined : (await findThread(hq, thread)).id,
    });
    return printResult(invocation, 'cost', result, () => describeCosts(result));
  });
}
