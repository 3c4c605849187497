import { z } from 'zod';
import type { HqError } from '../../../shared/base/errors.ts';
import type { ITokenUsage } from '../../contracts/threads/receipts.ts';
import type { IModelSpending } from '../port-spending.ts';
import type { IProviderTurn, IProviderTurnOutcome } from '../port-turns.ts';
import { addUsage } from '../token-usage.ts';
import { stoppedByHook, unknownEnding } from '../turn-errors.ts';
import { knownMembers, optional, optionalNumber } from '../wire.ts';
import { CODEX } from './cli.ts';
import { readFailure, TurnErrorSchema } from './failures.ts';
import { type IItem, ItemSchema } from './items.ts';
import { HookRunSchema, hookMessageOf } from './notices.ts';

export const TurnSchema = z.object({
  id: z.string(),
  status: z.string(),
  items: knownMembers(ItemSchema),
  error: optional(TurnErrorSchema),
});
export type ITurn = z.infer<typeof TurnSchema>;

/** The statuses with which Codex ends a turn. Any other is a failure. */
export const ENDING_STATUSES = ['completed', 'interrupted', 'failed'] as const;

const TokensSchema = z.object({
  inputTokens: z.number(),
  cachedInputTokens: z.number(),
  cacheWriteInputTokens: optionalNumber,
  outputTokens: z.number(),
  reasoningOutputTokens: optionalNumber,
});
const UsageSchema = z.object({
  threadId: z.string(),
  tokenUsage: z.object({ last: TokensSchema, total: TokensSchema }),
});

/** The hooks that run when the answer is complete, and so cut nothing short. */
const HOOKS_AFTER_THE_ANSWER = ['stop', 'subagentStop', 'sessionEnd', 'interrupt'];

/**
 * Ranks a message as a candidate for the turn's result: 2 for a final answer, 1 for an unmarked message, and 0 for one
 * that was delivered asynchronously.
 */
function rankAsAnswer({ phase, delivery }: IItem): number {
  return delivery === 'async' ? 0 : phase === 'final_answer' ? 2 : 1;
}

/** Collects the answer, the token usage and the hook runs of a running turn, from which its outcome is built. */
export class TurnRecord {
  #usage: ITokenUsage | null = null;
  /** What each agent has spent, by thread, with the last total that Codex gave for it. */
  readonly #byThread = new Map<string, { total: string; usage: ITokenUsage; requestCount: number }>();
  #message: IItem | undefined;
  #hookStop: HqError | undefined;

  /**
   * Adds a usage notification. One comes for each model request and can be repeated without one, so only a changed
   * total counts.
   */
  addUsage(params: unknown): void {
    const { data } = UsageSchema.safeParse(params);
    const total = JSON.stringify(data?.tokenUsage.total);
    const before = this.#byThread.get(data?.threadId ?? '');
    if (!data || total === before?.total) return;
    const usage = addUsage(before?.usage ?? null, data.tokenUsage.last);
    this.#byThread.set(data.threadId, { total, usage, requestCount: (before?.requestCount ?? 0) + 1 });
    this.#usage = addUsage(this.#usage, data.tokenUsage.last);
  }

  spending(modelOf: (threadId: string) => string | null): IModelSpending[] {
    return [...this.#byThread].map(([id, { usage, requestCount }]) => ({ model: modelOf(id), usage, requestCount }));
  }

  addItem(item: IItem): void {
    if (item.type !== 'agentMessage') return;
    if (!this.#message || rankAsAnswer(item) >= rankAsAnswer(this.#message)) this.#message = item;
    // A final answer that follows a hook's stop shows that the hook did not end the turn.
    if (rankAsAnswer(item) === 2) this.#hookStop = undefined;
  }

  /** Notes a hook's run. Codex reports a turn that a hook stopped, or whose input a hook blocked, as completed. */
  addHookRun(params: unknown): void {
    const run = HookRunSchema.safeParse(params).data?.run;
    if (!run || HOOKS_AFTER_THE_ANSWER.includes(run.eventName)) return;
    const isInputBlocked = run.status === 'blocked' && ['userPromptSubmit', 'preModelRequest'].includes(run.eventName);
    if (run.status === 'stopped' || isInputBlocked) this.#hookStop = stoppedByHook(CODEX, hookMessageOf(run));
  }

  finish(identity: IProviderTurn, turn: ITurn): IProviderTurnOutcome {
    if (!this.#message) for (const item of turn.items) this.addItem(item);
    const base = { ...identity, usage: this.#usage, text: null };
    const state = ENDING_STATUSES.find((each) => each === turn.status);
    if (state === undefined) return { ...base, state: 'failed', error: unknownEnding(CODEX, turn.status) };
    if (state === 'failed') return { ...base, state, error: readFailure(turn.error) };
    if (state === 'interrupted') return { ...base, state };
    if (this.#hookStop) return { ...base, state: 'failed', error: this.#hookStop };
    return { ...base, state, text: this.#message?.text || null };
  }
}
