import { isatty } from 'node:tty';
import type { IReplyAnswer } from '../../../controller/client/sdk/approvals.ts';
import type { HqClient } from '../../../controller/client/sdk/client.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import type { Invocation } from '../../framework/command.ts';
import { printResult } from '../../framework/output.ts';
import { readStdin } from '../../framework/stdin.ts';
import { readAnswer } from '../../terminal/answers.ts';
import { readForm } from '../../terminal/form.ts';
import { describeSubject } from '../../terminal/request-text.ts';
import { withClient } from '../common/client.ts';

async function readAnswers(hq: HqClient, invocation: Invocation): Promise<IReplyAnswer> {
  const [approvalId = '', ...given] = invocation.positionals;
  const { questions = [], elicitation } =
    (await hq.request({ kind: 'approval', approvalId })).result.presentation ?? {};
  if (elicitation?.mode === 'url') throw invalidRequest('This request has no form. Visit its link, then use approve.');
  // The controller says why a request that is neither a pending question nor a pending form takes no answers.
  if (questions.length === 0 && !elicitation) return {};
  const typed =
    given.length > 0 || isatty(0) ? given : (await readStdin()).split('\n').filter((line) => line.trim() !== '');
  if (elicitation) return readForm(elicitation.schema, typed);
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

/** Finds the option in any letter case. `approve` never chooses one that rejects, nor `deny` one that allows. */
async function readOption(hq: HqClient, invocation: Invocation, given: string): Promise<IReplyAnswer> {
  const approvalId = invocation.argument(0);
  const options = (await hq.request({ kind: 'approval', approvalId })).result.presentation?.options ?? [];
  const [alike, another] = options.filter(({ id }) => id.toLowerCase() === given.trim().toLowerCase());
  const option = another ? options.find(({ id }) => id === given) : alike;
  if (invocation.name === 'approve' && option?.kind.startsWith('reject'))
    throw invalidRequest('That option rejects the request. Choose it with "deny".');
  if (invocation.name === 'deny' && option && !option.kind.startsWith('reject'))
    throw invalidRequest('That option may allow the request. Choose it with "approve".');
  return { optionId: option?.id ?? given };
}

async function chooseAnswer(hq: HqClient, invocation: Invocation): Promise<IReplyAnswer> {
  if (invocation.name === 'answer') return readAnswers(hq, invocation);
  if (['always', 'for-session', 'option'].filter((flag) => invocation.has(flag)).length > 1)
    throw invalidRequest('Choose one of --always, --for-session and --option.');
  const option = invocation.text('option');
  if (option !== undefined) return readOption(hq, invocation, option);
  if (invocation.name === 'deny') return 'decline';
  return invocation.has('always') ? 'always' : invocation.has('for-session') ? 'acceptForSession' : 'accept';
}

/** `approve`, `deny` and `answer`. */
export async function reply(invocation: Invocation): Promise<undefined> {
  const receipt = await withClient(invocation, async (hq) =>
    hq.approvals.reply(invocation.argument(0), await chooseAnswer(hq, invocation), {
      expectedDigest: invocation.text('expect')?.trim().toLowerCase(),
    }),
  );
  const next = receipt.relatedActionId ? ` Follow the turn with: jg-agent-hq wait ${receipt.relatedActionId}` : '';
  // Whoever named no digest may have seen an earlier state of the request, or none.
  const isUnseen = invocation.name === 'approve' && !invocation.has('expect') && receipt.answered;
  const allowed = isUnseen ? `You allowed this:\n${describeSubject({ presentation: receipt.answered })}\n` : '';
  return printResult(invocation, invocation.name, receipt, () => `${allowed}Your answer is recorded.${next}`);
}
