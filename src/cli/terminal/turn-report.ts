// Tells a person how a turn ended, and what to do next.

import type { HqClient, ITurnOutcome, ITurnStatus } from '../../controller/client/index.ts';
import type { IApproval } from '../../controller/contracts/threads/approvals.ts';
import type { IDenial } from '../../controller/contracts/threads/denials.ts';
import { ignore } from '../../shared/base/async.ts';
import { EXIT, type IInvocation, oneLine, printEnvelope, printError, printNote } from '../framework/index.ts';
import { describeRequest } from './request-text.ts';
import { describeUndelivered, undeliveredSteering } from './steering.ts';

const DENIAL_WIDTH = 500;

/** The exit status for each way in which a wait on a turn can end. */
export const TURN_EXIT_STATUSES: Record<ITurnStatus, number> = {
  completed: EXIT.done,
  failed: EXIT.failed,
  'needs-approval': EXIT.needsPerson,
  paused: EXIT.needsPerson,
  uncertain: EXIT.uncertain,
  timeout: EXIT.uncertain,
  interrupted: EXIT.interrupted,
  canceled: EXIT.interrupted,
};

/** Describes a pending approval, with the commands that answer it. `whose` names the agent that asks. */
export function adviseOnApproval(approval: IApproval, whose: string): string {
  const { id: approvalId } = approval;
  const isForm = approval.presentation?.elicitation?.mode === 'form';
  const accept = isForm
    ? `answer ${approvalId} NAME=VALUE...`
    : approval.kind === 'question'
      ? `answer ${approvalId} ANSWER...`
      : `approve ${approvalId}${approval.presentation?.changes ? ` --expect ${approval.presentation.digest}` : ''}`;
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
  if (!threadId) return `It is uncertain what became of input ${actionId}. ${failure?.message}`;
  const { name, state } = (await hq.request({ kind: 'managed-thread', threadId })).result;
  if (status === 'paused') {
    return `The input is paused, because the turn before it did not complete.\n  jg-agent-hq queue-resume ${name}\n  jg-agent-hq queue-cancel ${actionId}\nThen: ${waitAgain}`;
  }
  const next =
    state === 'uncertain' ? ` Once you know that the agent has stopped, run: jg-agent-hq recover ${name}` : '';
  return `It is uncertain how input ${actionId} ended, and it will not be sent again. ${failure?.message ?? ''}${next}`;
}

/** What a person should know of a thread whose agent has left something running or scheduled. */
async function adviseOnBackgroundWork(hq: HqClient, threadId: string): Promise<string | undefined> {
  const { name, hasBackgroundWork } = (await hq.request({ kind: 'managed-thread', threadId })).result;
  if (!hasBackgroundWork) return undefined;
  return `The agent has background work: a command that is still running, or a scheduled wake-up. Thread ${name} stays open for it. To end it: jg-agent-hq thread-close ${name}`;
}

function describeDenial({ title, by, rule }: IDenial): string {
  if (by === 'unmatched') return oneLine(`Declined, since no rule allows it: ${title}`, DENIAL_WIDTH);
  const who = { rule: `the rule ${rule}`, person: 'a person', cli: "the agent's own permission settings" }[by];
  return oneLine(`Denied by ${who}: ${title}`, DENIAL_WIDTH);
}

/** Prints an outcome, except for the answer that the view has already printed, and returns the exit status. */
export async function reportOutcome(
  hq: HqClient,
  invocation: IInvocation,
  outcome: ITurnOutcome,
  notices: readonly string[],
): Promise<number> {
  const { status, threadId } = outcome;
  const { isJson } = invocation;
  // These reads only add detail, so a controller that has stopped since must not hide the outcome.
  const background = outcome.turnId ? await adviseOnBackgroundWork(hq, threadId).catch(ignore) : undefined;
  const isCutShort = outcome.turnId !== null && status !== 'completed';
  const dropped = isCutShort ? await undeliveredSteering(hq, threadId, outcome.turnId).catch(() => []) : [];
  if (isJson) {
    const notice = status === 'failed' ? notices.at(-1) : undefined;
    const result = {
      ...outcome,
      notice,
      ...(background && { hasBackgroundWork: true }),
      ...(dropped.length > 0 && { undeliveredSteering: dropped }),
    };
    printEnvelope(invocation.name, result);
  } else {
    if (outcome.isPruned)
      printNote(`The turn's result has been pruned. "jg-agent-hq show ${threadId}" reads its conversation.`);
    for (const note of [
      ...notices,
      ...outcome.denials.map(describeDenial),
      ...dropped.map(describeUndelivered),
      ...(background ? [background] : []),
    ])
      printNote(note);
  }
  if (outcome.status === 'failed') printError(outcome.failure, isJson);
  else if (status !== 'completed' && !isJson)
    printNote(
      await advise(hq, outcome).catch(
        () => `The turn's status is ${status}. For more: jg-agent-hq wait ${outcome.actionId}`,
      ),
    );
  return TURN_EXIT_STATUSES[status];
}
