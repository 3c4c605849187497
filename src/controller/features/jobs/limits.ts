// Decides whether a job has reached one of its own limits, or its batch's budget.

import { formatDuration } from '../../../shared/base/time.ts';
import type { IJobLimits } from '../../contracts/jobs/options.ts';
import type { ISpending } from '../../contracts/threads/spending.ts';
import { formatUsd, tokensOf } from '../../contracts/threads/spending-sums.ts';
import type { IBatchRecord, IJobRecord, IUsed } from './store/records.ts';

export const NOTHING_USED: IUsed = { usd: 0, tokens: 0, unpricedTokens: 0 };

export function usedBy(spending: ISpending): IUsed {
  return { usd: spending.usd, tokens: tokensOf(spending), unpricedTokens: spending.unpricedTokens };
}

export function addUsed(a: IUsed, b: IUsed, factor: 1 | -1 = 1): IUsed {
  return {
    usd: Number((a.usd + factor * b.usd).toFixed(9)),
    tokens: a.tokens + factor * b.tokens,
    unpricedTokens: a.unpricedTokens + factor * b.unpricedTokens,
  };
}

export function limitsSpending({ maxCost, maxTokens }: IJobLimits = {}): boolean {
  return maxCost !== undefined || maxTokens !== undefined;
}

/** `whose` starts the sentence, as in "The batch's". */
function explain(
  { maxCost, maxTokens, timeLimitMs }: IJobLimits,
  used: IUsed,
  elapsedMs: number,
  whose: string,
): string | null {
  if (maxCost !== undefined && used.usd >= maxCost) return `${whose} limit of ${formatUsd(maxCost)} is reached.`;
  if (maxCost !== undefined && used.unpricedTokens > 0)
    return `${whose} limit on cost cannot be measured, since a model with no known price was used.`;
  if (maxTokens !== undefined && used.tokens >= maxTokens)
    return `${whose} limit of ${maxTokens.toLocaleString('en')} tokens is reached.`;
  return timeLimitMs !== undefined && elapsedMs >= timeLimitMs
    ? `${whose} time limit of ${formatDuration(timeLimitMs)} is reached.`
    : null;
}

export function explainBudget({ kind, budget, used, startedAt }: IBatchRecord, now: number): string | null {
  return explain(budget, used, now - startedAt, `The ${kind}'s`);
}

/** The time that a job has run, up to now. A clock that was set back adds nothing. */
export function elapsedAt({ elapsedMs, internal: { countedUntil } }: IJobRecord, now: number): number {
  return elapsedMs + Math.max(0, now - (countedUntil ?? now));
}

/** Why a job may start no further model request. Null if it may. */
export function explainLimit(job: IJobRecord, batch: IBatchRecord | null, now: number): string | null {
  const { base } = job.internal;
  const own = explain(
    job.limits,
    addUsed(usedBy(job.spending), base, -1),
    elapsedAt(job, now) - base.elapsedMs,
    "The job's",
  );
  return own ?? (batch && explainBudget(batch, now));
}

/** When a job's time, or its batch's, runs out. Infinity if neither does. */
export function deadlineOf(job: IJobRecord, batch: IBatchRecord | null): number {
  const { limits, elapsedMs, internal } = job;
  const never = Number.POSITIVE_INFINITY;
  const own = (internal.countedUntil ?? never) + (limits.timeLimitMs ?? never) - (elapsedMs - internal.base.elapsedMs);
  return Math.min(own, batch ? batch.startedAt + (batch.budget.timeLimitMs ?? never) : never);
}
