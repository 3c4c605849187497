// Puts an agent's questions, and an MCP server's forms and links, to an editor.

import type {
  CreateElicitationRequest,
  CreateElicitationResponse,
  ElicitationPropertySchema,
  ElicitationSchema,
} from '@agentclientprotocol/sdk';
import { revealed, revealedLine } from '../../shared/base/revealed.ts';
import type { IAnswers, IPendingApproval, IReplyAnswer } from '../client/index.ts';
import type { IQuestion } from '../contracts/threads/approvals.ts';
import type { Editor } from './editor.ts';
import { ALLOW, DECLINE, type IChoice } from './permission-request.ts';

/** The fields of one question: its options, and a text field if it takes another answer. */
function fieldsOf(question: IQuestion, index: number): [string, ElicitationPropertySchema][] {
  const { options, allowsMultiple, allowsFreeText } = question;
  const title = revealed(question.question);
  const choices = options.map(({ label, description }) => ({
    const: label,
    title: revealedLine(label),
    description: revealed(description),
  }));
  const select: ElicitationPropertySchema = allowsMultiple
    ? { type: 'array', title, items: { anyOf: choices } }
    : { type: 'string', title, oneOf: choices };
  const fields: [string, ElicitationPropertySchema][] = options.length > 0 ? [[`choice_${index + 1}`, select]] : [];
  if (allowsFreeText)
    fields.push([`text_${index + 1}`, { type: 'string', title: options.length > 0 ? 'Or another answer' : title }]);
  return fields;
}

/** The answers in a filled form. Typed text replaces a single choice, and a question with no answer is left out. */
function answersIn(questions: readonly IQuestion[], content: Record<string, unknown>): IAnswers {
  const entries = questions.map(({ id, allowsMultiple }, index): [string, string[]] => {
    const given = [content[`choice_${index + 1}`], content[`text_${index + 1}`]]
      .flat()
      .filter((value): value is string => typeof value === 'string' && value.trim() !== '');
    return [id, allowsMultiple ? given : given.slice(-1)];
  });
  return Object.fromEntries(entries.filter(([, given]) => given.length > 0));
}

/** The approval as an elicitation. Undefined if it is of another kind, or the editor cannot show it. */
export function toElicitation(
  { id, presentation: { title, questions, elicitation } }: IPendingApproval,
  { sessionId, capabilities }: Editor,
): CreateElicitationRequest | undefined {
  if (elicitation) {
    if (!capabilities.elicitation?.[elicitation.mode]) return undefined;
    const message = revealed(`${elicitation.serverName}: ${elicitation.message}`);
    return elicitation.mode === 'url'
      ? { mode: 'url', sessionId, message, elicitationId: id, url: elicitation.url }
      : { mode: 'form', sessionId, message, requestedSchema: elicitation.schema as ElicitationSchema };
  }
  // A form would show a secret as it is typed.
  if (questions.length === 0 || !capabilities.elicitation?.form || questions.some(({ isSecret }) => isSecret))
    return undefined;
  const fields = questions.map(fieldsOf);
  const required = fields.flatMap((each) => (each.length === 1 ? each.map(([name]) => name) : []));
  const requestedSchema = { type: 'object', properties: Object.fromEntries(fields.flat()), required } as const;
  return { mode: 'form', sessionId, message: revealed(title), requestedSchema };
}

/** The reply that the editor's response to an elicitation stands for. */
export function toAnswer({ kind, presentation }: IPendingApproval, response: CreateElicitationResponse): IReplyAnswer {
  if (response.action !== 'accept')
    return response.action === 'cancel' && kind === 'elicitation' ? 'cancel' : 'decline';
  const content = (response.content ?? {}) as Record<string, unknown>;
  if (kind === 'question') return answersIn(presentation.questions, content);
  return presentation.elicitation?.mode === 'url' ? 'accept' : content;
}

/**
 * The buttons that stand in for a form, in an editor that has none. They can answer a link, or a single question that
 * has options. Anything else can only be declined there.
 */
export function choicesWithoutForm({ presentation: { questions, elicitation } }: IPendingApproval): IChoice[] {
  if (elicitation?.mode === 'url') return [{ ...ALLOW, name: 'I have visited it' }, DECLINE];
  const [question, another] = questions;
  if (!question || another) return [DECLINE];
  const choices = question.options.map(
    ({ label }, index): IChoice => ({
      optionId: `choice_${index + 1}`,
      name: revealedLine(label),
      kind: 'allow_once',
      answer: { [question.id]: label },
    }),
  );
  return [...choices, DECLINE];
}
