// Gives tokens a cost: the CLI's own figure, or else an estimate from the configured prices or the price library.

import type { ICost } from '../../contracts/threads/spending.ts';
import { addSpending, NOTHING_SPENT, tokensOf } from '../../contracts/threads/spending-sums.ts';
import type { IModelSpending } from '../../providers/port-spending.ts';
import { type IModelCost, toSpending } from './ledger/spending.ts';

/** US dollars for a million tokens, by model. */
export type IPrices = Readonly<Record<string, { input: number; cachedInput?: number | undefined; output: number }>>;

/** Some prices rise for a request with more input than this. A sum of requests is not taken for one that large. */
const ORDINARY_REQUEST_TOKENS = 128_000;

async function estimate({ model, usage, requestCount }: IModelSpending, prices: IPrices): Promise<number | undefined> {
  if (model === null) return undefined;
  const { inputTokens, cachedInputTokens, cacheWriteInputTokens = 0, outputTokens } = usage;
  const own = Object.entries(prices).find(([name]) => name.toLowerCase() === model.toLowerCase())?.[1];
  if (own) {
    const { input, cachedInput = input, output } = own;
    return ((inputTokens - cachedInputTokens) * input + cachedInputTokens * cachedInput + outputTokens * output) / 1e6;
  }
  const count = requestCount || Math.ceil(inputTokens / ORDINARY_REQUEST_TOKENS) || 1;
  const average = {
    input_tokens: inputTokens / count,
    cache_read_tokens: cachedInputTokens / count,
    cache_write_tokens: cacheWriteInputTokens / count,
    output_tokens: outputTokens / count,
  };
  const { calcPrice } = await import('@pydantic/genai-prices');
  const price = calcPrice(average, model.replace(/^.*\//, ''));
  return price ? price.total_price * count : undefined;
}

/** The cost is null for a model with no known price, and for counts that contradict each other. */
export async function withCost(spending: IModelSpending, prices: IPrices): Promise<IModelCost> {
  const { model, usage, cost } = spending;
  const usd = cost ? undefined : await estimate(spending, prices).catch(() => undefined);
  return { model, usage, cost: cost ?? (usd === undefined ? null : { usd, isEstimate: true }) };
}

export async function hasPrice(model: string | null, prices: IPrices): Promise<boolean> {
  const usage = { inputTokens: 1, cachedInputTokens: 0, outputTokens: 1 };
  return (await withCost({ model, usage }, prices)).cost !== null;
}

/** A turn's cost. Null unless every model that it used has one. */
export function totalCost(models: IModelCost[]): ICost | null {
  if (models.length === 0 || models.some(({ cost, usage }) => !cost && tokensOf(usage) > 0)) return null;
  const { usd, isEstimate } = models.map(toSpending).reduce(addSpending, NOTHING_SPENT);
  return { usd, isEstimate };
}
