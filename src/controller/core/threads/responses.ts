import { invalidRequest } from '../../../shared/base/errors.ts';
import { cutText } from '../../../shared/base/text.ts';
import { compileJsonSchema } from '../../../shared/node/json-schema.ts';
import { holdsLoneSurrogate } from '../../contracts/primitives.ts';
import type {
  IApprovalPresentation,
  IApprovalResponse,
  IDecision,
  IQuestion,
} from '../../contracts/threads/approvals.ts';
import type { IRuleSubject } from './rules/judge.ts';

function quote(text: string): string {
  return JSON.stringify(cutText(text, 80));
}

/**
 * Checks the answers to a question, and returns each in the spelling of the option that it names, whatever its letter
 * case.
 */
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

async function checkElicitation(
  { elicitation }: IApprovalPresentation,
  action: 'accept' | 'decline' | 'cancel',
  content: Record<string, unknown> | null,
): Promise<IApprovalResponse> {
  const schema = action === 'accept' && elicitation?.mode === 'form' ? elicitation.schema : null;
  if (!schema && content !== null) throw invalidRequest('Only an accepted form takes content.');
  const filled = schema && (content ?? {});
  const problem = schema && (await compileJsonSchema(schema))(filled);
  if (problem) throw invalidRequest(`The answer does not fit the form: ${problem}.`);
  if (holdsLoneSurrogate(filled))
    throw invalidRequest('The answer holds a lone surrogate, so it is not valid Unicode.');
  return { kind: 'elicitation', action, content: filled };
}

function listOptions({ options = [] }: IApprovalPresentation): string {
  return options.map(({ id, label }) => `${quote(id)} (${cutText(label, 80)})`).join(', ');
}

function checkOption(presentation: IApprovalPresentation, optionId: string): IApprovalResponse {
  const { options = [], decisions } = presentation;
  if (options.some(({ id }) => id === optionId)) return { kind: 'option', optionId };
  throw invalidRequest(
    options.length === 0
      ? `This request has no options of the agent's own. It takes: ${decisions.join(', ') || 'answers'}.`
      : `There is no option ${quote(optionId)}. The options are: ${listOptions(presentation)}.`,
  );
}

async function checkDecision({ kind, presentation }: IRuleSubject, decision: IDecision): Promise<IApprovalResponse> {
  const { decisions, options } = presentation;
  if (decision !== 'decline' && !decisions.includes(decision)) {
    const more = options?.length
      ? ` Or choose one of the agent's options by its ID: ${listOptions(presentation)}.`
      : '';
    throw invalidRequest(
      kind === 'question'
        ? 'This is a question. Answer it, or decline it.'
        : `This request does not offer "${decision}". It takes: ${decisions.join(', ')}.${more}`,
    );
  }
  if (kind === 'elicitation')
    return checkElicitation(presentation, decision === 'acceptForSession' ? 'accept' : decision, null);
  if (kind !== 'permission') return { kind: 'decision', decision };
  return {
    kind: 'permission',
    decision: decision.startsWith('accept') ? 'accept' : 'decline',
    scope: decision === 'acceptForSession' ? 'session' : 'turn',
  };
}

/**
 * Returns the response in the form that belongs to the request's kind, or throws unless it fits what was asked.
 * A plain decision is taken wherever it has one meaning, and `decline` has one everywhere.
 */
export async function checkResponse(subject: IRuleSubject, response: IApprovalResponse): Promise<IApprovalResponse> {
  const { kind, presentation } = subject;
  const { questions, decisions } = presentation;
  if (response.kind === 'decision') return checkDecision(subject, response.decision);
  if (response.kind === 'option') return checkOption(presentation, response.optionId);
  const wanted = response.kind === 'answers' ? 'question' : response.kind;
  if (kind !== wanted)
    throw invalidRequest(
      `This is not ${wanted === 'elicitation' ? 'a form' : `a ${wanted}`}, but of the kind ${kind}. It takes a decision: ${decisions.join(', ')}.`,
    );
  if (response.kind === 'permission') return response;
  if (response.kind === 'elicitation') return checkElicitation(presentation, response.action, response.content);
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

/** Whether a checked response allows nothing, and so is safe even if the request has changed since it was shown. */
export function isRefusal({ options }: IApprovalPresentation, response: IApprovalResponse): boolean {
  if (response.kind === 'answers') return false;
  if (response.kind === 'option')
    return options?.find(({ id }) => id === response.optionId)?.kind.startsWith('reject') ?? false;
  return ['decline', 'cancel'].includes(response.kind === 'elicitation' ? response.action : response.decision);
}
