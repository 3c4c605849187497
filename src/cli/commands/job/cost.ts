// `cost`.

import type { HqClient } from '../../../controller/client/sdk/index.ts';
import type { ICostReport, ISpending } from '../../../controller/contracts/threads/spending.ts';
import {
  addSpending,
  formatCost,
  NOTHING_SPENT,
  toCostRows,
} from '../../../controller/contracts/threads/spending-sums.ts';
import type { IInvocation } from '../../framework/index.ts';
import { printResult, UsageError } from '../../framework/index.ts';
import { table } from '../../terminal/index.ts';
import { findThread, readEveryProject, wantsAll, wasUsedSince, withClient } from '../common/index.ts';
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
    total.isIncomplete && '+ marks a sum that lacks something, such as a turn that still runs or was cut off.',
  ];
  return [table(lines, 0), ...notes.filter(Boolean)].join('\n');
}

type ICostValues = {
  by: ICostReport['by'] | undefined;
  since: string | undefined;
  thread: string | undefined;
  all: boolean;
};

async function costOfAll(
  invocation: IInvocation,
  by: ICostReport['by'],
  since: number | undefined,
): Promise<ICostReport> {
  const { answers, unread } = await readEveryProject(
    invocation,
    (hq) => hq.cost({ by, since }),
    (project) => wasUsedSince(project, since),
  );
  const sums = new Map<string, ISpending>();
  for (const { project, result } of answers)
    for (const { key: own, ...spending } of result.rows) {
      const key = by === 'thread' ? `${project.name}/${own}` : own;
      sums.set(key, addSpending(sums.get(key) ?? NOTHING_SPENT, spending));
    }
  const total = answers
    .map(({ result }) => result.total)
    .reduce(addSpending, { ...NOTHING_SPENT, isIncomplete: unread.length > 0 });
  const unpricedModels = [...new Set(answers.flatMap(({ result }) => result.unpricedModels))].sort();
  return Object.assign({ by, rows: toCostRows(by, sums), total, unpricedModels }, { unread });
}

export async function cost(invocation: IInvocation<ICostValues>): Promise<undefined> {
  const { by = 'day', thread, all } = invocation.values;
  const since = readSince(invocation.values.since);
  if (all && thread !== undefined) throw new UsageError('Give --all or --thread, not both');
  const readOwn = async (hq: HqClient): Promise<ICostReport> =>
    hq.cost({ by, since, threadId: thread === undefined ? undefined : (await findThread(hq, thread)).id });
  const result = await (thread === undefined && wantsAll(invocation)
    ? costOfAll(invocation, by, since)
    : withClient(invocation, readOwn));
  return printResult(invocation, 'cost', result, () => describeCosts(result));
}
