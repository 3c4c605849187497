// Adds up and words what was spent. Nothing here loads zod.

import type { ICostReport, ISpending } from './spending.ts';

export const NOTHING_SPENT: ISpending = {
  inputTokens: 0,
  outputTokens: 0,
  usd: 0,
  isEstimate: false,
  unpricedTokens: 0,
  isIncomplete: false,
};

export function addSpending(a: ISpending, b: ISpending): ISpending {
  return {
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    // Rounding keeps the error of binary fractions out of sums, and so out of comparisons with a limit.
    usd: Number((a.usd + b.usd).toFixed(9)),
    isEstimate: a.isEstimate || b.isEstimate,
    unpricedTokens: a.unpricedTokens + b.unpricedTokens,
    isIncomplete: a.isIncomplete || b.isIncomplete,
  };
}

export function tokensOf({ inputTokens, outputTokens }: Pick<ISpending, 'inputTokens' | 'outputTokens'>): number {
  return inputTokens + outputTokens;
}

export function formatUsd(usd: number): string {
  return `$${usd > 0 && usd < 0.1 ? usd.toFixed(4) : usd.toFixed(2)}`;
}

/** A cost such as `$1.20`, with `~` before an estimate and `+` after one that leaves something out. */
export function formatCost({ usd, isEstimate, unpricedTokens, isIncomplete }: ISpending): string {
  if (usd === 0 && unpricedTokens > 0) return 'no price';
  return `${isEstimate ? '~' : ''}${formatUsd(usd)}${unpricedTokens > 0 || isIncomplete ? '+' : ''}`;
}

/** The rows of a report of cost: days in their order, and anything else with the dearest first. */
export function toCostRows(by: ICostReport['by'], sums: ReadonlyMap<string, ISpending>): ICostReport['rows'] {
  return [...sums]
    .map(([key, spending]) => ({ key, ...spending }))
    .filter((row) => tokensOf(row) > 0)
    .sort((a, b) => (by === 'day' ? 0 : b.usd - a.usd || b.inputTokens - a.inputTokens) || a.key.localeCompare(b.key));
}
