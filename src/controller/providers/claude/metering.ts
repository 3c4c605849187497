// Reads a session's spending at the hooks that come between two model requests.

import type { ISpendingEvents } from '../port-spending.ts';
import type { IHookHandlers } from './hooks.ts';
import type { ClaudeProcess } from './process.ts';
import { asObject } from './untyped-json.ts';

/** The hook of a session that has no limit. */
export function countingHooks(process: ClaudeProcess, events: ISpendingEvents): IHookHandlers {
  const count = async (): Promise<object> => {
    const turn = process.runningTurn;
    const spent = turn && (await process.usage.read(process.connection).catch(() => null));
    if (!turn || !spent) return {};
    turn.addSpending(spent);
    events.noteSpending({ turnId: turn.identity.turnId, spending: turn.spending });
    return {};
  };
  return { PostToolBatch: count };
}

export function meteringHooks(process: ClaudeProcess, events: ISpendingEvents): IHookHandlers {
  // Without a controller to answer its hooks, Claude Code would go on asking the model, past any limit.
  process.connection.endWithController();
  const check = async (): Promise<object> => {
    const turn = process.runningTurn;
    if (!turn) return {};
    const spent = await process.usage.read(process.connection).catch(() => null);
    if (!spent) return spendingVerdict('Claude Code did not say what it has spent.');
    turn.addSpending(spent);
    const reason = await events.checkSpending({ turnId: turn.identity.turnId, spending: turn.spending });
    turn.hookStopReason = reason ?? turn.hookStopReason;
    return spendingVerdict(reason);
  };
  // A person's own `Stop` hook can send the model back to work with no tool call in between.
  const checkIfSentBack = async (input: unknown): Promise<object> => (asObject(input).stop_hook_active ? check() : {});
  return { PostToolBatch: check, Stop: checkIfSentBack, SubagentStop: checkIfSentBack };
}

/** The output of a hook that runs before a model request, which Claude Code and Codex spell alike. */
function spendingVerdict(stopReason: string | null): object {
  return stopReason === null ? {} : { continue: false, stopReason };
}
