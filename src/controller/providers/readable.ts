// Formats to-do lists and answers to questions as text, so that they read the same whichever CLI reported them.

import type { IApprovalResponse, IQuestion } from '../contracts/threads/approvals.ts';

export interface ITodo {
  content: string;
  status: string | undefined;
}

/** The remark that follows a to-do step's text, by its status. A step with any other status is simply open. */
const REMARKS: ReadonlyMap<string | undefined, string> = new Map([
  ['in_progress', ' (in progress)'],
  ['inProgress', ' (in progress)'],
  ['cancelled', ' (canceled)'],
  ['blocked', ' (blocked)'],
]);

/** An agent's to-do list as a checklist. */
export function describeTodos(todos: readonly ITodo[]): string {
  const lines = todos.map(
    ({ content, status }) =>
      `- [${status === 'completed' ? 'x' : ' '}] ${content.trim().replace(/\s+/g, ' ')}${REMARKS.get(status) ?? ''}`,
  );
  return lines.join('\n') || 'The to-do list is empty.';
}

/** Each question with what the person replied. A secret is never repeated. */
export function describeAnswers(questions: readonly IQuestion[], response: IApprovalResponse): string {
  const answerTo = ({ id, isSecret }: IQuestion): string => {
    if (response.kind !== 'answers') return 'Declined.';
    return isSecret ? 'Answered with a secret.' : `Answer: ${response.answers[id]?.join(', ')}`;
  };
  return questions.map((each) => `${each.question}\n${answerTo(each)}`).join('\n');
}

/** What is shown for a tool call that had begun, and had no result when its turn ended. */
export const CALL_CUT_SHORT = 'The turn ended while this call ran, so it may have taken effect.';
