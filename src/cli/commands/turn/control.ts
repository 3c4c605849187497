// The commands that act on a turn that is running or queued.

import { type IInvocation, printResult, readPrompt } from '../../framework/index.ts';
import { describeSteering, describeUndelivered, steeringDroppedBy } from '../../terminal/index.ts';
import { changeThread, findId, printThread, withClient, withThread } from '../common/index.ts';

const ENDING_WAIT_MS = 5000;

export function steer(invocation: IInvocation<{ thread: string; text: string[] }>): Promise<undefined> {
  return withThread(invocation, async (thread): Promise<undefined> => {
    const steering = await thread.steer(await readPrompt(invocation.values.text));
    return printThread(invocation, thread, { before: describeSteering(steering), fields: { steering } });
  });
}

export function interrupt(invocation: IInvocation<{ thread: string }>): Promise<undefined> {
  return withThread(invocation, async (thread, hq): Promise<undefined> => {
    const { activeActionId: actionId, worktree } = await thread.read();
    const mayRunCommand = !actionId && worktree && !worktree.isRemoved;
    if (mayRunCommand && (await hq.request({ kind: 'worktree-stop', threadId: thread.id })).result.wasRunning)
      return printThread(invocation, thread, { before: "The worktree's command was told to stop." });
    const dropped = await steeringDroppedBy(hq, thread.id, () => thread.interrupt());
    // The agent acknowledges an interrupt before its turn has ended, and the state that is printed should be the later one.
    const ending =
      actionId && (await hq.request({ kind: 'action-wait', actionId, until: 'settled', timeoutMs: ENDING_WAIT_MS }));
    const isEnded = ending && ending.result.completion === 'interrupted';
    const outcome = isEnded ? 'The turn was interrupted.' : 'The agent was told to stop.';
    return printThread(invocation, thread, {
      before: dropped.map((each) => `${describeUndelivered(each)}\n`).join('') + outcome,
      fields: dropped.length > 0 ? { undeliveredSteering: dropped } : {},
    });
  });
}

export const resumeQueue = changeThread((thread) => thread.resumeQueue());

export function cancelQueued(invocation: IInvocation<{ actionId: string }>): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const { id: actionId, threadId } = await hq.turns.get(await findId(hq, 'action', invocation.values.actionId));
    const { result } = await hq.request({
      kind: 'action',
      action: { id: crypto.randomUUID(), command: { kind: 'queue-cancel', threadId, actionId } },
    });
    return printResult(invocation, invocation.name, result, () => 'The input was withdrawn.');
  });
}
