// The one wording for things that each CLI reports in a shape of its own.

import type { IApprovalResponse, IQuestion } from '../contracts/approvals.ts';

/** A checklist: `[x]` is done, `[~]` under way and `[ ]` still to do. */
export function describeTodoList(entries: readonly { text: string; status: string | undefined }[]): string {
  const markOf = (status: string = ''): string =>
    status === 'completed' ? 'x' : /^in_?progress$/i.test(status) ? '~' : ' ';
  return entries.map(({ text, status }) => `[${markOf(status)}] ${text}`).join('\n');
}

/** Each question with what the person replied. A secret is never repeated. */
export function describeAnswers(questions: readonly IQuestion[], response: IApprovalResponse): string {
  const answerTo = ({ id, isSecret }: IQuestion): string => {
    if (response.kind !== 'answers') return 'Declined.';
    return isSecret ? 'Answered with a secret.' : `Answer: ${response.answers[id]?.join(', ')}`;
  };
  return questions.map((each) => `${each.question}\n${answerTo(each)}`).join('\n');
}
