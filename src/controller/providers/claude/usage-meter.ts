import { z } from 'zod';
import { ignore } from '../../../shared/base/async.ts';
import type { IModelSpending } from '../port-spending.ts';
import { addUsage } from '../token-usage.ts';
import { optionalNumber, optionalText } from '../wire.ts';
import type { ClaudeConnection } from './connection.ts';
import type { IResultFrame } from './frames.ts';

const ModelUsageSchema = z.record(
  z.string(),
  z.object({
    inputTokens: z.number(),
    outputTokens: z.number(),
    cacheReadInputTokens: z.number(),
    cacheCreationInputTokens: z.number(),
    thinkingTokens: optionalNumber,
    costUSD: optionalNumber,
    /** `unknown` says that the CLI has no price for the model, and took its default model's. */
    costBasis: optionalText,
  }),
);
const ReplySchema = z.object({ session: z.object({ model_usage: z.unknown() }) });

function totalsOf(modelUsage: unknown): IModelSpending[] | undefined {
  const { data } = ModelUsageSchema.safeParse(modelUsage);
  return (
    data &&
    Object.entries(data).map(([model, each]) => ({
      model,
      usage: {
        inputTokens: each.inputTokens + each.cacheReadInputTokens + each.cacheCreationInputTokens,
        outputTokens: each.outputTokens,
        cachedInputTokens: each.cacheReadInputTokens,
        cacheWriteInputTokens: each.cacheCreationInputTokens,
        reasoningOutputTokens: each.thinkingTokens,
      },
      cost: each.costUSD === undefined ? undefined : { usd: each.costUSD, isEstimate: each.costBasis === 'unknown' },
    }))
  );
}

/** What the main agent's own model requests spent, as a result frame reports it. */
function ownSpendingOf({ usage }: IResultFrame): IModelSpending[] | null {
  if (!usage) return null;
  const { cache_read_input_tokens: cachedInputTokens = 0, cache_creation_input_tokens: cacheWriteInputTokens = 0 } =
    usage;
  const inputTokens = usage.input_tokens + cachedInputTokens + cacheWriteInputTokens;
  return [
    {
      model: null,
      usage: { inputTokens, outputTokens: usage.output_tokens, cachedInputTokens, cacheWriteInputTokens },
    },
  ];
}

/** Adds `more` to `base` model by model or, with a `factor` of -1, subtracts it. A model with no tokens is left out. */
export function combineSpending(base: IModelSpending[], more: IModelSpending[], factor: 1 | -1 = 1): IModelSpending[] {
  const sums = new Map(base.map((each) => [each.model, each]));
  for (const { model, usage, cost } of more) {
    const before = sums.get(model);
    const usd = (before?.cost?.usd ?? 0) + factor * (cost?.usd ?? 0);
    const known = before?.cost ?? cost;
    sums.set(model, { model, usage: addUsage(before?.usage ?? null, usage, factor), cost: known && { ...known, usd } });
  }
  return [...sums.values()].filter(({ usage }) => usage.inputTokens > 0 || usage.outputTokens > 0);
}

function inputOf(totals: IModelSpending[]): number {
  return totals.reduce((sum, { usage }) => sum + usage.inputTokens, 0);
}

/**
 * Computes what was spent between two readings. Only the CLI's running totals count subagents and compaction, so this
 * takes the difference between two totals.
 */
export class UsageMeter {
  /** The CLI's latest running totals. Undefined while those that a resumed session began with are not known. */
  #totals: IModelSpending[] | undefined = [];

  /** Reads the totals with which a resumed session starts. The CLI answers this before it reads any later input. */
  resume(connection: ClaudeConnection): void {
    this.#totals = undefined;
    this.read(connection).catch(ignore);
  }

  afterResult(frame: IResultFrame): IModelSpending[] | null {
    return this.#advanceTo(totalsOf(frame.modelUsage)) ?? ownSpendingOf(frame);
  }

  /** Asks the CLI for its totals, and returns what was spent since the last reading. */
  async read(connection: ClaudeConnection): Promise<IModelSpending[] | null> {
    const reply = await connection.control('get_usage', { skip_behaviors: true });
    return this.#advanceTo(totalsOf(ReplySchema.safeParse(reply).data?.session.model_usage));
  }

  #advanceTo(totals: IModelSpending[] | undefined): IModelSpending[] | null {
    const before = this.#totals;
    // After a crash, the CLI's result reports totals of zero, which are ignored.
    if (!totals || (before && inputOf(totals) < inputOf(before))) return null;
    this.#totals = totals;
    return before ? combineSpending(totals, before, -1) : null;
  }
}
