import type { HqClient } from '../client/sdk/client.ts';
import type { ITurnOutcome, ITurnStatus } from '../client/sdk/outcome.ts';
import type { IApproval } from '../contracts/approvals.ts';
import type { Invocation } from './command.ts';
import { printError, printJson, printNote } from './output.ts';
import { describeRequest } from './terminal/ask.ts';

export const EXIT_STATUSES: Record<ITurnStatus, number> = {
  completed: 0,
  failed: 1,
  'needs-approval': 3,
  paused: 3,
  uncertain: 4,
  timeout: 4,
  interrupted: 130,
  canceled: 130,
};

/** What a pending request asks, and the commands that answer it. */
export function adviseOnApproval(approval: IApproval, whose: string): string {
  const { id: approvalId } = approval;
  const isForm = approval.presentation?.elicitation?.mode === 'form';
  const accept = isForm
    ? `answer ${approvalId} NAME=VALUE...`
    : approval.kind === 'question'
      ? `answer ${approvalId} ANSWER...`
      : `approve ${approvalId}`;
  return `${whose} is waiting for you.\n${describeRequest(approval)}\n  jg-agent-hq ${accept}\n  jg-agent-hq deny ${approvalId}`;
}

/** What a person should know, or do next, about a turn that did not simply complete or fail. */
async function advise(
  hq: HqClient,
  { status, actionId, threadId, approvalId, failure }: ITurnOutcome,
): Promise<string> {
  const waitAgain = `jg-agent-hq wait ${actionId}`;
  if (approvalId) {
    const { result: approval } = await hq.request({ kind: 'approval', approvalId });
    const whose =
      approval.actionId === actionId ? 'The agent' : 'This input is held up by an earlier turn, whose agent';
    return `${adviseOnApproval(approval, whose)}\nThen: ${waitAgain}`;
  }
  if (status === 'timeout') return `The input is still queued or running. Follow it with: ${waitAgain}`;
  if (status === 'interrupted') return 'The turn was interrupted.';
  if (status === 'canceled') return 'The input was withdrawn before it ran.';
  const { name, state } = (await hq.request({ kind: 'managed-thread', threadId })).result;
  if (status === 'paused') {
    return `The input is paused, because the turn before it did not complete.\n  jg-agent-hq queue-resume ${name}\n  jg-agent-hq queue-cancel ${actionId}\nThen: ${waitAgain}`;
  }
  const next =
    state === 'uncertain' ? ` Once you know that the agent has stopped, run: jg-agent-hq recover ${name}` : '';
  return `It is uncertain how this turn ended, and it will not be sent again. ${failure?.message ?? ''}${next}`;
}

/** Prints all of an outcome but its answer, and returns the exit status. */
export async function reportOutcome(
  hq: HqClient,
  invocation: Invocation,
  outcome: ITurnOutcome,
  notice: string | undefined,
): Promise<number> {
  const isJson = invocation.has('json');
  if (isJson)
    printJson({
      schemaVersion: 1,
      kind: invocation.name,
      result: outcome.status === 'failed' ? { ...outcome, notice } : outcome,
    });
  if (outcome.isPruned && !isJson)
    printNote(`The turn's result has been pruned. "jg-agent-hq show ${outcome.threadId}" reads its conversation.`);
  if (outcome.status === 'failed' && notice && !isJson) printNote(notice);
  if (outcome.status === 'failed') printError(outcome.failure, isJson);
  else if (outcome.status !== 'completed' && !isJson) printNote(await advise(hq, outcome));
  return EXIT_STATUSES[outcome.status];
}
