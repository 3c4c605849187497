import { isatty } from 'node:tty';
import type { IAnswers } from '../../client/sdk/approvals.ts';
import type { HqClient } from '../../client/sdk/client.ts';
import type { Thread } from '../../client/sdk/thread.ts';
import type { IDecision } from '../../contracts/approvals.ts';
import { invalidRequest } from '../../contracts/errors.ts';
import { readAnswer } from '../answers.ts';
import { withClient } from '../client.ts';
import type { Invocation } from '../command.ts';
import { printResult } from '../output.ts';
import { readStdin } from '../stdin.ts';

/** Does one thing, and gives the result to print with the sentence that says it. */
type IControl = (hq: HqClient, invocation: Invocation) => Promise<[result: unknown, sentence: string]>;

async function readAnswers(hq: HqClient, invocation: Invocation): Promise<IAnswers> {
  const [approvalId = '', ...given] = invocation.positionals;
  const { presentation } = (await hq.request({ kind: 'approval', approvalId })).result;
  const questions = presentation?.questions ?? [];
  // The controller says why a request that is not a pending question takes no answers.
  if (questions.length === 0) return {};
  const typed =
    given.length > 0 || isatty(0) ? given : (await readStdin()).split('\n').filter((line) => line.trim() !== '');
  if (typed.length !== questions.length) {
    const list = questions.map(({ question }) => JSON.stringify(question)).join(', ');
    throw invalidRequest(
      `Give one answer for each question, and quote one that has spaces. There are ${questions.length}: ${list}.`,
    );
  }
  return Object.fromEntries(
    questions.map((question, index) => [question.id, readAnswer(question, typed[index] ?? '')]),
  );
}

function replying(
  done: string,
  choose: (hq: HqClient, invocation: Invocation) => IDecision | Promise<IAnswers>,
): IControl {
  return async (hq: HqClient, invocation: Invocation) => {
    const receipt = await hq.approvals.reply(invocation.argument(0), await choose(hq, invocation));
    return [
      receipt,
      receipt.relatedActionId
        ? `${done}. Follow the turn with: jg-agent-hq wait ${receipt.relatedActionId}`
        : `${done}.`,
    ];
  };
}

function onThread(act: (thread: Thread, invocation: Invocation) => Promise<void>): IControl {
  return async (hq: HqClient, invocation: Invocation) => {
    const thread = await hq.threads.get(invocation.argument(0));
    await act(thread, invocation);
    const record = await thread.read();
    const paused =
      record.pausedCount > 0
        ? ` Paused inputs: ${record.pausedCount}. Run them with: jg-agent-hq queue-resume ${record.name}`
        : '';
    return [record, `Thread ${record.name} is ${record.state}.${paused}`];
  };
}

const CONTROLS: Record<string, IControl> = {
  approve: replying('Approved', (_hq, invocation) => (invocation.has('for-session') ? 'acceptForSession' : 'accept')),
  deny: replying('Declined', () => 'decline'),
  answer: replying('Answered', readAnswers),
  interrupt: onThread((thread) => thread.interrupt()),
  recover: onThread((thread) => thread.recover('Recovered from the command line')),
  'thread-rename': onThread((thread, invocation) => thread.rename(invocation.argument(1))),
  'thread-close': onThread((thread) => thread.close()),
  'thread-resume': onThread((thread) => thread.resume()),
  'queue-resume': onThread((thread) => thread.resumeQueue()),
  'queue-cancel': async (hq: HqClient, invocation: Invocation) => {
    const { id: actionId, threadId } = await hq.turns.get(invocation.argument(0));
    const { result } = await hq.request({
      kind: 'action',
      action: { id: crypto.randomUUID(), command: { kind: 'queue-cancel', threadId, actionId } },
    });
    return [result, 'The input was withdrawn.'];
  },
};

export async function control(invocation: Invocation): Promise<undefined> {
  const [result, sentence] = await withClient(invocation, (hq) =>
    (CONTROLS[invocation.name] as IControl)(hq, invocation),
  );
  return printResult(invocation, invocation.name, result, () => sentence);
}
