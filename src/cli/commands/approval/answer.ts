// `answer`: replies to an agent's questions or to an MCP server's form.

import { isatty } from 'node:tty';
import type { IPendingApproval, IReplyAnswer } from '../../../controller/client/index.ts';
import type { IApproval } from '../../../controller/contracts/threads/approvals.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { type IInvocation, printNote, readStdin } from '../../framework/index.ts';
import {
  askQuestions,
  describeSubject,
  fillInForm,
  type ILineReader,
  readAnswer,
  readForm,
  readLine,
} from '../../terminal/index.ts';
import { confirmReply, sendReply, wantsAnswers } from './target.ts';

/** Matches the typed answers to the approval's questions or fields. With none, they are read from standard input. */
async function readAnswers({ presentation }: IApproval, given: string[]): Promise<IReplyAnswer> {
  const { questions = [], elicitation } = presentation ?? {};
  if (elicitation?.mode === 'url') throw invalidRequest('This approval has no form. Visit its link, then use approve.');
  // An approval with neither questions nor a form takes no answers. Send it none, so that the controller's refusal says
  // why.
  if (questions.length === 0 && !elicitation) return {};
  const typed =
    given.length > 0 || isatty(0) ? given : (await readStdin()).split('\n').filter((line) => line.trim() !== '');
  if (elicitation) return readForm(elicitation.schema, typed);
  if (typed.length !== questions.length) {
    const list = questions.map(({ question }) => JSON.stringify(question)).join(', ');
    throw invalidRequest(`Give one answer for each question, and quote one that has spaces. It asks: ${list}.`);
  }
  return Object.fromEntries(
    questions.map((question, index) => [question.id, readAnswer(question, typed[index] ?? '')]),
  );
}

/** Asks each question, or for each field of the form, on the terminal. */
function askForAnswers(approval: IPendingApproval, keyboard: number): Promise<IReplyAnswer | undefined> {
  const read: ILineReader = (prompt, isSecret) => readLine(keyboard, prompt, new AbortController().signal, isSecret);
  const { elicitation } = approval.presentation;
  if (elicitation?.mode !== 'form') return askQuestions(approval, read);
  printNote(describeSubject(approval));
  return fillInForm(elicitation.schema, read);
}

export function answer(invocation: IInvocation<{ approval: string; answers: string[] }>): Promise<number | undefined> {
  const { answers } = invocation.values;
  const ask = async (approval: IPendingApproval, keyboard: number): Promise<IReplyAnswer | undefined> => {
    if (answers.length === 0 && isatty(0)) return askForAnswers(approval, keyboard);
    const given = await readAnswers(approval, answers);
    return (await confirmReply(approval, keyboard, 'Send your answers to this?')) ? given : undefined;
  };
  return sendReply(invocation, { answerFor: (approval) => readAnswers(approval, answers), ask, fits: wantsAnswers });
}
