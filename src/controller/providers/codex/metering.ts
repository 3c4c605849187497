// Answers Codex's `PreModelRequest` hook, by checking what the running turn has spent. Codex waits for that hook and ignores
// its answer, so a turn that has to stop is interrupted while the hook is still waiting.

import { z } from 'zod';
import { ignore } from '../../../shared/base/async.ts';
import type { CodexConnection } from './connection.ts';
import type { CodexTurns } from './turns.ts';

const HookInputSchema = z.object({
  hook_event_name: z.literal('PreModelRequest'),
  session_id: z.string(),
  /** The thread that is about to ask the model, which may be a subagent's. */
  thread_id: z.string(),
  turn_id: z.string(),
});

/** Undefined for another hook's input, or another thread's. */
export function answerMeter(
  turns: CodexTurns,
  connection: CodexConnection,
  given: unknown,
): Promise<object> | undefined {
  const { data: input } = HookInputSchema.safeParse(given);
  const ids = [turns.threadId, ...turns.subagents.ids];
  if (!input || !ids.some((id) => id === input.session_id || id === input.thread_id)) return undefined;
  const check = async ({ turn, events }: CodexTurns): Promise<object> => {
    const reason =
      turn && (await events.checkSpending({ turnId: turn.identity.turnId, spending: turns.spendingOf(turn) }));
    if (reason)
      await connection.request('turn/interrupt', { threadId: input.thread_id, turnId: input.turn_id }).catch(ignore);
    return {};
  };
  return check(turns);
}
