// Answers Codex's `PreModelRequest` hook, by checking what the running turn has spent.

import { z } from 'zod';
import { spendingVerdict } from '../port-spending.ts';
import { optionalText } from '../wire.ts';
import type { CodexTurns } from './turns.ts';

const HookInputSchema = z.object({
  hook_event_name: z.literal('PreModelRequest'),
  session_id: z.string(),
  agent_id: optionalText,
});

/** Undefined for another hook's input, or another thread's. */
export function answerMeter(turns: CodexTurns, given: unknown): Promise<object> | undefined {
  const { data: input } = HookInputSchema.safeParse(given);
  const ids = [turns.threadId, ...turns.subagents.ids];
  if (!input || !ids.some((id) => id === input.session_id || id === input.agent_id)) return undefined;
  const { turn } = turns;
  if (!turn) return Promise.resolve({});
  return turns.events
    .checkSpending({ turnId: turn.identity.turnId, spending: turns.spendingOf(turn) })
    .then(spendingVerdict);
}
