// Finds the approvals that a reply is for, and sends the reply.
//
// An ID names one approval, and is answered at once. A thread's name stands for whatever that thread asks at this
// moment, which the person may not have seen. So it works only on a terminal, where each approval is shown first.

import {
  type HqClient,
  type IPendingApproval,
  type IReplyAnswer,
  type IReplyReceipt,
  isUuid,
  type Thread,
} from '../../../controller/client/index.ts';
import type { IApproval } from '../../../controller/contracts/threads/approvals.ts';
import { conflict, HqError, invalidRequest } from '../../../shared/base/errors.ts';
import { EXIT, type IInvocation, printNote, printResult } from '../../framework/index.ts';
import { askYesOrNo, describeRequest, describeSubject, openKeyboard } from '../../terminal/index.ts';
import {
  findThreadById,
  findThreadNamed,
  findThreadOfSession,
  MIN_PREFIX,
  matchPrefix,
  nullIfNotFound,
  withClient,
} from '../common/index.ts';

/** How one of the commands `approve`, `deny` and `answer` gets its answer to an approval. */
export interface IReplier {
  /** The answer for an approval that was named by its ID. */
  answerFor(approval: IApproval): Promise<IReplyAnswer>;
  /** Shows an approval and asks about it. Undefined leaves the approval pending. */
  ask(approval: IPendingApproval, keyboard: number): Promise<IReplyAnswer | undefined>;
  /** Whether this reply fits an approval. Those that it does not fit are skipped when a thread is named. */
  fits(approval: IPendingApproval): boolean;
  /** The digest that `--expect` gave. */
  expectedDigest?: string | undefined;
}

function printReceipt(invocation: IInvocation, receipt: IReplyReceipt, isUnseen: boolean): undefined {
  const next = receipt.relatedActionId ? ` Follow the turn with: jg-agent-hq wait ${receipt.relatedActionId}` : '';
  const allowed =
    isUnseen && receipt.answered ? `You allowed this:\n${describeSubject({ presentation: receipt.answered })}\n` : '';
  return printResult(invocation, invocation.name, receipt, () => `${allowed}Your answer is recorded.${next}`);
}

async function replyInThread(
  hq: HqClient,
  invocation: IInvocation,
  thread: Thread,
  replier: IReplier,
): Promise<number> {
  const pending = await thread.approvals();
  const fitting = pending.filter((approval) => replier.fits(approval));
  if (pending.length === 0) throw conflict(`Thread ${thread.name} is not waiting for an answer.`);
  if (fitting.length === 0) {
    const other = invocation.name === 'answer' ? 'approve' : 'answer';
    throw invalidRequest(
      `"${invocation.name}" does not fit what thread ${thread.name} asks. Use "${other}" or "deny".`,
    );
  }
  const keyboard = openKeyboard();
  if (keyboard === null) {
    const ids = fitting.map(({ id }) => id).join(', ');
    throw invalidRequest(
      `A thread's name works only on a terminal, where its approval can be shown first. Give the approval's ID: ${ids}.`,
    );
  }
  let status: number = EXIT.done;
  for (const approval of fitting) {
    const answer = await replier.ask(approval, keyboard);
    if (answer === undefined) {
      printNote('The approval is still waiting.');
      status = EXIT.needsPerson;
    } else {
      // The digest makes the controller refuse the reply if the approval has changed since it was shown.
      const expectedDigest = replier.expectedDigest ?? approval.presentation.digest;
      printReceipt(invocation, await hq.approvals.reply(approval.id, answer, { expectedDigest }), false);
    }
  }
  return status;
}

/** Tells an approval's ID from a thread's name or ID. A name wins over a prefix. */
async function findTarget(hq: HqClient, given: string): Promise<Thread | string> {
  if (isUuid(given)) {
    const approval = await hq.request({ kind: 'approval', approvalId: given }).catch(nullIfNotFound);
    return approval ? given : ((await findThreadById(hq, given)) ?? given);
  }
  const named = await findThreadNamed(hq, given);
  if (named) return named;
  const match = await matchPrefix(hq, given, ['approval', 'thread']);
  if (match) return match.type === 'thread' ? hq.threads.get(match.id) : match.id;
  const thread = await findThreadOfSession(hq, given);
  if (thread) return thread;
  const hint = given.trim().length < MIN_PREFIX ? ` The start of an ID needs ${MIN_PREFIX} characters.` : '';
  throw new HqError(
    'JG_AGENT_HQ_NOT_FOUND',
    `There is no approval or thread "${given}".${hint} See "jg-agent-hq approvals".`,
  );
}

/** Replies to the approval, or to the approvals of the thread, that the command's first argument names. */
export function sendReply(
  invocation: IInvocation<{ approval: string }>,
  replier: IReplier,
): Promise<number | undefined> {
  return withClient(invocation, async (hq): Promise<number | undefined> => {
    const target = await findTarget(hq, invocation.values.approval);
    if (typeof target !== 'string') return replyInThread(hq, invocation, target, replier);
    const { result: approval } = await hq.request({ kind: 'approval', approvalId: target });
    const { expectedDigest } = replier;
    const receipt = await hq.approvals.reply(approval.id, await replier.answerFor(approval), { expectedDigest });
    // Without `--expect`, the person may have seen an earlier state of the approval or none, so print what was allowed.
    return printReceipt(invocation, receipt, invocation.name === 'approve' && expectedDigest === undefined);
  });
}

/** Shows all of an approval, and asks whether to send the answer. */
export async function confirmReply(approval: IPendingApproval, keyboard: number, question: string): Promise<boolean> {
  printNote(describeRequest(approval));
  return askYesOrNo(keyboard, question);
}

/** Whether an approval wants typed answers, as a question or a form does, and not a yes or a no. */
export function wantsAnswers({ kind, presentation }: IPendingApproval): boolean {
  return kind === 'question' || presentation.elicitation?.mode === 'form';
}
