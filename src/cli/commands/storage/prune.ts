import { invalidRequest } from '../../../shared/base/errors.ts';
import { type IInvocation, printResult } from '../../framework/index.ts';
import { Spinner } from '../../terminal/index.ts';
import { withClient } from '../common/index.ts';

const UNITS: [name: RegExp, ms: number][] = [
  [/^(s|secs?|seconds?)$/i, 1000],
  // A lone capital M is not accepted for minutes, since it could be meant as months.
  [/^(m|[Mm]ins?|[Mm]inutes?)$/, 60_000],
  [/^(h|hours?)$/i, 3_600_000],
  [/^(d|days?)$/i, 86_400_000],
  [/^(w|weeks?)$/i, 604_800_000],
];

function readAge(text: string): number {
  const [, count, unit = ''] = text.trim().match(/^(\d{1,6}(?:\.\d+)?) *([a-z]+)$/i) ?? [];
  const ms = UNITS.find(([name]) => name.test(unit))?.[1];
  if (ms) return Math.round(Number(count) * ms);
  throw invalidRequest('--older-than takes a number and a unit: s, m, h, d or w, as in 30d.');
}

export function prune(invocation: IInvocation<{ olderThan: string }>): Promise<undefined> {
  const olderThanMs = readAge(invocation.values.olderThan);
  const total = { resultCount: 0, approvalCount: 0, eventCount: 0, isComplete: false };
  return withClient(invocation, async (hq): Promise<undefined> => {
    const spinner = new Spinner(() => 'Pruning');
    try {
      while (!total.isComplete) {
        const { result } = await hq.request({ kind: 'prune', olderThanMs });
        for (const field of ['resultCount', 'approvalCount', 'eventCount'] as const) total[field] += result[field];
        total.isComplete = result.isComplete;
      }
    } finally {
      spinner.stop();
    }
    const { resultCount, approvalCount, eventCount } = total;
    return printResult(
      invocation,
      'prune',
      total,
      () => `Dropped ${resultCount} results, ${approvalCount} approvals and ${eventCount} events.`,
    );
  });
}
