import { z } from 'zod';
import { HqError } from '../../contracts/errors.ts';
import type { ITokenUsage } from '../../contracts/receipts.ts';
import { modelFailed, quotaExhausted } from '../native-cli.ts';
import type { IProviderTurn, IProviderTurnOutcome } from '../port.ts';
import { knownMembers, optional, optionalNumber, optionalText } from '../wire.ts';
import { resetTimeIn } from './account.ts';
import { CODEX } from './cli.ts';
import { type IItem, ItemSchema } from './items.ts';

const TurnErrorSchema = z.object({
  message: optionalText,
  codexErrorInfo: optional(z.union([z.string(), z.record(z.string(), z.object({ httpStatusCode: optionalNumber }))])),
});

export const TurnSchema = z.object({
  id: z.string(),
  status: z.string(),
  items: knownMembers(ItemSchema),
  error: optional(TurnErrorSchema),
});
export type ITurn = z.infer<typeof TurnSchema>;

const TokensSchema = z.object({ inputTokens: z.number(), cachedInputTokens: z.number(), outputTokens: z.number() });
const UsageSchema = z.object({ tokenUsage: z.object({ last: TokensSchema, total: TokensSchema }) });

function readError({ error, status }: ITurn): HqError {
  if (status !== 'failed') {
    return new HqError('JG_AGENT_HQ_PROVIDER_FAILED', 'codex ended the turn in a state that is not known.', {
      cause: status,
    });
  }
  const info = error?.codexErrorInfo ?? {};
  const [reason, details] = typeof info === 'string' ? [info] : (Object.entries(info)[0] ?? []);
  if (reason === 'usageLimitExceeded') return quotaExhausted(CODEX, resetTimeIn(error?.message), error);
  const httpStatus = reason === 'unauthorized' ? 401 : (details?.httpStatusCode ?? null);
  return modelFailed(CODEX, httpStatus, reason === 'other' ? null : (reason ?? null), error);
}

/** Gathers, while a turn runs, what its outcome needs. */
export class TurnRecord {
  #usage: ITokenUsage | null = null;
  #lastTotal = '';
  #message: IItem | undefined;

  /** Usage comes once for each model request, and can be repeated without one, so only a changed total counts. */
  addUsage(params: unknown): void {
    const { last, total } = UsageSchema.safeParse(params).data?.tokenUsage ?? {};
    if (!last || JSON.stringify(total) === this.#lastTotal) return;
    this.#lastTotal = JSON.stringify(total);
    this.#usage ??= { inputTokens: 0, outputTokens: 0, cachedInputTokens: 0, scope: 'turn' };
    this.#usage.inputTokens += last.inputTokens;
    this.#usage.outputTokens += last.outputTokens;
    this.#usage.cachedInputTokens += last.cachedInputTokens;
  }

  /** The result is the last final answer or, when the model marks none, the last message. */
  addItem(item: IItem): void {
    const isDemoted = this.#message?.phase === 'final_answer' && item.phase !== 'final_answer';
    if (item.type === 'agentMessage' && !isDemoted) this.#message = item;
  }

  finish(identity: IProviderTurn, turn: ITurn): IProviderTurnOutcome {
    if (!this.#message) for (const item of turn.items) this.addItem(item);
    const base = { ...identity, usage: this.#usage };
    if (turn.status === 'completed') return { ...base, state: 'completed', text: this.#message?.text || null };
    if (turn.status === 'interrupted') return { ...base, state: 'interrupted', text: null };
    return { ...base, state: 'failed', text: null, error: readError(turn) };
  }
}
