import { z } from 'zod';
import { ignore } from '../../../shared/base/async.ts';
import type { ITokenUsage } from '../../contracts/threads/receipts.ts';
import { addUsage, NO_USAGE } from '../token-usage.ts';
import { optionalNumber } from '../wire.ts';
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
  }),
);
const ReplySchema = z.object({ session: z.object({ model_usage: z.unknown() }) });

function totalOf(modelUsage: unknown): ITokenUsage | undefined {
  const { data } = ModelUsageSchema.safeParse(modelUsage);
  return (
    data &&
    Object.values(data).reduce(
      (total, model) =>
        addUsage(total, {
          inputTokens: model.inputTokens + model.cacheReadInputTokens + model.cacheCreationInputTokens,
          outputTokens: model.outputTokens,
          cachedInputTokens: model.cacheReadInputTokens,
          cacheWriteInputTokens: model.cacheCreationInputTokens,
          reasoningOutputTokens: model.thinkingTokens,
        }),
      NO_USAGE,
    )
  );
}

/** The token usage of the main agent's own model requests, as a result frame reports it. */
function ownUsageOf({ usage }: IResultFrame): ITokenUsage | null {
  if (!usage) return null;
  const { cache_read_input_tokens: cachedInputTokens = 0, cache_creation_input_tokens: cacheWriteInputTokens = 0 } =
    usage;
  const inputTokens = usage.input_tokens + cachedInputTokens + cacheWriteInputTokens;
  return { inputTokens, outputTokens: usage.output_tokens, cachedInputTokens, cacheWriteInputTokens, scope: 'turn' };
}

/**
 * Computes the tokens used between two results. Only the CLI's running totals count subagents and compaction, so this
 * takes the difference between two totals.
 */
export class UsageMeter {
  /**
   * The CLI's latest running total of tokens. Undefined while the total that a resumed session began with is not known.
   */
  #total: ITokenUsage | undefined = NO_USAGE;

  /** Reads the totals with which a resumed session starts. The CLI answers this before it reads any later input. */
  resume(connection: ClaudeConnection): void {
    this.#total = undefined;
    this.read(connection).catch(ignore);
  }

  afterResult(frame: IResultFrame): ITokenUsage | null {
    return this.#advanceTo(totalOf(frame.modelUsage)) ?? ownUsageOf(frame);
  }

  /** Asks the CLI for its totals, and returns the tokens used since the last result. */
  async read(connection: ClaudeConnection): Promise<ITokenUsage | null> {
    const reply = await connection.control('get_usage', { skip_behaviors: true });
    return this.#advanceTo(totalOf(ReplySchema.safeParse(reply).data?.session.model_usage));
  }

  #advanceTo(total: ITokenUsage | undefined): ITokenUsage | null {
    const before = this.#total;
    // After a crash, the CLI's result reports totals of zero, which are ignored.
    if (!total || (before && total.inputTokens < before.inputTokens)) return null;
    this.#total = total;
    return before ? addUsage(total, before, -1) : null;
  }
}
