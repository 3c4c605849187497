import type { ITokenUsage } from '../contracts/threads/receipts.ts';

export const NO_USAGE: Required<ITokenUsage> = {
  inputTokens: 0,
  outputTokens: 0,
  cachedInputTokens: 0,
  cacheWriteInputTokens: 0,
  reasoningOutputTokens: 0,
  scope: 'turn',
};

const COUNTS = [
  'inputTokens',
  'outputTokens',
  'cachedInputTokens',
  'cacheWriteInputTokens',
  'reasoningOutputTokens',
] as const;

export type ITokenCounts = Partial<Record<(typeof COUNTS)[number], number | undefined>>;

/** Adds two counts of tokens field by field or, with a `factor` of -1, subtracts the second. */
export function addUsage(a: ITokenCounts | null, b: ITokenCounts, factor: 1 | -1 = 1): Required<ITokenUsage> {
  const sums = COUNTS.map((name) => [name, (a?.[name] ?? 0) + factor * (b[name] ?? 0)]);
  return { ...NO_USAGE, ...Object.fromEntries(sums) };
}
