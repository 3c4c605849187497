import type { IApprovalPresentation, IApprovalResponse, IQuestion } from '../contracts/approvals.ts';
import { invalidRequest } from '../contracts/errors.ts';
import { cutText } from '../platform/text.ts';

function quote(text: string): string {
  return JSON.stringify(cutText(text, 80));
}

/** Gives each answer in the spelling of the option that it names, whatever its letter case. */
function checkAnswers(
  { id, options, allowsMultiple, allowsFreeText }: IQuestion,
  answers: string[] | undefined,
): string[] {
  if (!answers) throw invalidRequest(`The question ${quote(id)} has no answer. Answer every question.`);
  if (answers.length > 1 && !allowsMultiple) throw invalidRequest(`The question ${quote(id)} takes one answer.`);
  const labels = options.map(({ label }) => label);
  return answers.map((answer: string): string => {
    const label = labels.includes(answer)
      ? answer
      : labels.find((each) => each.toLowerCase() === answer.trim().toLowerCase());
    if (label === undefined && !allowsFreeText) {
      throw invalidRequest(`The question ${quote(id)} takes one of: ${labels.map(quote).join(', ')}.`);
    }
    return label ?? answer;
  });
}

/** Returns the response to pass on, or throws unless it fits what was asked. `decline` fits everything. */
export function checkResponse(
  { decisions, questions }: IApprovalPresentation,
  response: IApprovalResponse,
): IApprovalResponse {
  if (response.kind === 'decision') {
    if (response.decision === 'decline' || decisions.includes(response.decision)) return response;
    throw invalidRequest(
      questions.length > 0
        ? 'This is a question. Answer it, or decline it.'
        : `This request does not offer "${response.decision}". It takes: ${decisions.join(', ')}.`,
    );
  }
  if (questions.length === 0)
    throw invalidRequest(`This is not a question. It takes a decision: ${decisions.join(', ')}.`);
  const given = new Map(Object.entries(response.answers));
  const ids = questions.map(({ id }) => id);
  const stray = [...given.keys()].find((id) => !ids.includes(id));
  if (stray !== undefined)
    throw invalidRequest(`There is no question ${quote(stray)}. The IDs are: ${ids.map(quote).join(', ')}.`);
  return {
    kind: 'answers',
    answers: Object.fromEntries(questions.map((each) => [each.id, checkAnswers(each, given.get(each.id))])),
  };
}
