// Asks the person at the terminal about an agent's approvals, questions and forms.

import type {
  IAnswers,
  IApprovalDecision,
  IApprovalHandlers,
  IElicitationAnswer,
  IOptionChoice,
  IPendingApproval,
} from '../../controller/client/index.ts';
import { fieldsOf, readField } from '../../controller/contracts/threads/forms.ts';
import type { IJsonSchema } from '../../controller/contracts/threads/settings.ts';
import { Lanes } from '../../shared/base/async.ts';
import { revealed } from '../../shared/base/revealed.ts';
import { oneLine, printNote } from '../framework/index.ts';
import { readAnswer } from './answers.ts';
import { openKeyboard, readLine } from './keyboard.ts';
import { describeOption, describeQuestion, describeSubject } from './request-text.ts';

/** Prompts for one line. It gives undefined at the end of input, or if the prompt is withdrawn. */
export type ILineReader = (prompt: string, isSecret?: boolean) => Promise<string | undefined>;

/** A display of an agent's work that can make way for a prompt. */
export interface IPausableView {
  /** Aborts when the view is done, which dismisses a question that is still on the screen. */
  readonly stopped: AbortSignal;
  /** Stops redrawing while `ask` runs. */
  pause<Value>(ask: () => Promise<Value>): Promise<Value>;
}

const CHOICES: Record<IApprovalDecision, { word: string; label: string }> = {
  accept: { word: 'yes', label: '[y]es' },
  decline: { word: 'no', label: '[n]o' },
  always: { word: 'always', label: '[a]lways allow in this thread' },
  acceptForSession: { word: 'session', label: 'for this [s]ession' },
  cancel: { word: 'cancel', label: '[c]ancel' },
};

async function askDecision(
  approval: IPendingApproval,
  read: ILineReader,
): Promise<IApprovalDecision | IOptionChoice | undefined> {
  const { decisions, detail, alwaysRules, options = [] } = approval.presentation;
  const isOffered = (each: IApprovalDecision): boolean =>
    each === 'decline' || (each === 'always' ? Boolean(alwaysRules) : decisions.includes(each));
  const offered = (Object.keys(CHOICES) as IApprovalDecision[]).filter(isOffered);
  const labels = [...offered.map((each) => CHOICES[each].label), ...(options.length > 0 ? ["an option's number"] : [])];
  printNote(describeSubject(approval));
  for (const [index, option] of options.entries()) printNote(`  ${index + 1}. ${describeOption(option)}`);
  for (;;) {
    const typed = (await read(`  ${labels.join(', ')}, [d]etails: `))?.trim().toLowerCase();
    if (typed === undefined) return undefined;
    if (typed === '') continue;
    const option = options.find((_option, index) => String(index + 1) === typed);
    if (option) return { optionId: option.id };
    const decision = offered.find((each) => CHOICES[each].word.startsWith(typed));
    if (decision) return decision;
    printNote(
      'details'.startsWith(typed)
        ? revealed(detail)
        : `  Type one of the letters in brackets${options.length > 0 ? ', or a number' : ''}.`,
    );
  }
}

/** Asks each question until it has a valid answer. Undefined if the input ends first. */
export async function askQuestions(
  { presentation }: IPendingApproval,
  read: ILineReader,
): Promise<IAnswers | undefined> {
  const answers = new Map<string, string[]>();
  for (const question of presentation.questions) {
    printNote(describeQuestion(question));
    const isAllowed = (answer: string): boolean =>
      question.allowsFreeText || question.options.some(({ label }) => label.toLowerCase() === answer.toLowerCase());
    while (!answers.has(question.id)) {
      const typed = await read('  Answer: ', question.isSecret);
      if (typed === undefined) return undefined;
      const given = readAnswer(question, typed);
      if (given.length > 0 && given.every(isAllowed)) answers.set(question.id, given);
    }
  }
  return Object.fromEntries(answers);
}

/** Asks for each field until the values fit the form's schema. Undefined if the input ends first. */
export async function fillInForm(schema: IJsonSchema, read: ILineReader): Promise<Record<string, unknown> | undefined> {
  const validate = await (await import('../../shared/node/json-schema.ts')).compileJsonSchema(schema);
  for (;;) {
    const values = new Map<string, unknown>();
    for (const field of fieldsOf(schema)) {
      const typed = await read(`  ${oneLine(revealed(field.name), 60)}: `);
      if (typed === undefined) return undefined;
      if (typed.trim() !== '') values.set(field.name, readField(field, typed));
    }
    const problem = validate(Object.fromEntries(values));
    if (!problem) return Object.fromEntries(values);
    printNote(`  That does not fit the form: ${problem}.`);
    if (fieldsOf(schema).length === 0) return undefined;
  }
}

async function askElicitation(approval: IPendingApproval, read: ILineReader): Promise<IElicitationAnswer | undefined> {
  const { elicitation } = approval.presentation;
  const decision = (await askDecision(approval, read)) as 'accept' | 'decline' | 'cancel' | undefined;
  return decision === 'accept' && elicitation?.mode === 'form' ? fillInForm(elicitation.schema, read) : decision;
}

/** Handlers that ask the person at the terminal, one approval at a time. Without a terminal there are none. */
export function terminalHandlers(view: IPausableView): IApprovalHandlers {
  const keyboard = openKeyboard();
  if (keyboard === null) return {};
  const queue = new Lanes();
  /** The digest with which each approval was last shown, by its ID. */
  const shownDigests = new Map<string, string>();
  const oneAtATime =
    <Answer>(ask: (approval: IPendingApproval, read: ILineReader) => Promise<Answer | undefined>) =>
    (approval: IPendingApproval, withdrawn: AbortSignal): Promise<Answer | undefined> => {
      const signal = AbortSignal.any([withdrawn, view.stopped]);
      const read: ILineReader = (prompt: string, isSecret?: boolean) => readLine(keyboard, prompt, signal, isSecret);
      const show = (): Promise<Answer | undefined> => {
        const { id, presentation } = approval;
        if ((shownDigests.get(id) ?? presentation.digest) !== presentation.digest)
          printNote('A file has changed since that was shown, so nothing was allowed. This is what it would do now:');
        shownDigests.set(id, presentation.digest);
        return ask(approval, read);
      };
      return queue.run('terminal', () => (signal.aborted ? undefined : view.pause(show)));
    };
  return {
    onApproval: oneAtATime(askDecision),
    onQuestion: oneAtATime(askQuestions),
    onElicitation: oneAtATime(askElicitation),
  };
}
