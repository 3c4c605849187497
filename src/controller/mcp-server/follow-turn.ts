// Waits on a turn for a bounded time, since an MCP client gives up on a call that takes too long.

import { z } from 'zod';
import { ignore } from '../../shared/base/async.ts';
import type { IPendingApproval, Thread, Turn } from '../client/index.ts';
import { leavePending } from '../client/sdk/leave-pending.ts';
import type { IToolCall } from './tool.ts';
import { type ITurnReport, reportTurn } from './turn-report.ts';

/** The MCP SDK and Codex give up on a call after 60 seconds, unless they are set otherwise. */
export const DEFAULT_WAIT_SECONDS = 45;
const MAX_WAIT_SECONDS = 3600;

export const WaitSecondsSchema = z
  .number()
  .min(0)
  .max(MAX_WAIT_SECONDS)
  .default(DEFAULT_WAIT_SECONDS)
  .describe('How long to wait for the turn. Keep it under your own limit for a tool call');

/** What is left of a time that began when the call arrived. */
export function timeLeftMs({ startedAt }: IToolCall, seconds: number): number {
  return Math.max(0, seconds * 1000 - (performance.now() - startedAt));
}

async function reportActivity(call: IToolCall, turn: Turn): Promise<void> {
  for await (const event of turn)
    if (event.type === 'item-updated' && event.item.kind !== 'user-message') call.setActivity(event.item.text);
}

/**
 * Waits until a turn ends, the time is up, or there is an approval that the client has not been told about. One that it
 * knows of does not end the wait, so that it can wait for the person's answer without calling in a tight loop.
 */
export async function followTurn(
  call: IToolCall,
  thread: Thread,
  actionId: string,
  { waitSeconds, offset = 0 }: { waitSeconds: number; offset?: number },
): Promise<ITurnReport> {
  const onApproval = ({ id }: IPendingApproval, signal: AbortSignal): Promise<undefined> | undefined =>
    call.reportedApprovals.has(id) ? leavePending(signal) : undefined;
  const handlers = { onApproval, onQuestion: onApproval, onElicitation: onApproval };
  const turn = await call.hq.turns.get(actionId, handlers);
  for (;;) {
    const waiting = turn.wait({ timeoutMs: timeLeftMs(call, waitSeconds) });
    // This is not awaited, since a loop over a turn outlasts the wait if an approval is answered at that moment.
    reportActivity(call, turn).catch(ignore);
    const outcome = await waiting;
    // The SDK also ends a wait for an earlier turn's approval, whatever the handlers do.
    const isKnown = outcome.approvalId !== null && call.reportedApprovals.has(outcome.approvalId);
    if (!isKnown || timeLeftMs(call, waitSeconds) === 0) return reportTurn(call, thread, outcome, offset);
  }
}
