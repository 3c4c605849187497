import type { IAnswers, IApprovalHandlers, IPendingApproval } from '../../client/sdk/approvals.ts';
import type { IApproval, IDecision, IQuestion } from '../../contracts/approvals.ts';
import { Lanes } from '../../platform/async.ts';
import { readAnswer } from '../answers.ts';
import { printNote } from '../output.ts';
import { openKeyboard, readLine } from './keyboard.ts';
import type { TurnView } from './turn-view.ts';

const CHOICES: Record<IDecision, { word: string; label: string }> = {
  accept: { word: 'yes', label: '[y]es' },
  decline: { word: 'no', label: '[n]o' },
  acceptForSession: { word: 'session', label: 'for this [s]ession' },
  cancel: { word: 'cancel', label: '[c]ancel the turn' },
};

type ILineReader = (prompt: string, isSecret?: boolean) => Promise<string | undefined>;

function describeQuestion({ question, options, allowsMultiple }: IQuestion): string {
  const choices = options.map(
    ({ label, description }, index) =>
      `  ${index + 1}. ${label}${description && description !== label ? `: ${description}` : ''}`,
  );
  return [`? ${question}${allowsMultiple ? ' (several may be joined with commas)' : ''}`, ...choices].join('\n');
}

/** What is being asked, in the agent's words. Print it only as plain text. */
export function describeRequest({ presentation }: IApproval): string {
  if (!presentation) return '';
  return presentation.questions.length > 0
    ? presentation.questions.map(describeQuestion).join('\n')
    : `? ${presentation.title.replaceAll('\n', '\n  ')}`;
}

async function askDecision(approval: IPendingApproval, read: ILineReader): Promise<IDecision | undefined> {
  const { decisions, detail } = approval.presentation;
  const offered = (Object.keys(CHOICES) as IDecision[]).filter(
    (each) => each === 'decline' || decisions.includes(each),
  );
  printNote(describeRequest(approval));
  for (;;) {
    const typed = (await read(`  ${offered.map((each) => CHOICES[each].label).join(', ')}, [d]etails: `))
      ?.trim()
      .toLowerCase();
    if (typed === undefined) return undefined;
    const decision = typed === '' ? undefined : offered.find((each) => CHOICES[each].word.startsWith(typed));
    if (decision) return decision;
    if (typed !== '' && 'details'.startsWith(typed)) printNote(detail);
  }
}

async function askQuestions({ presentation }: IPendingApproval, read: ILineReader): Promise<IAnswers | undefined> {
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

/** Handlers that ask the person at the terminal, one request at a time. Without a terminal there are none. */
export function terminalHandlers(view: TurnView): IApprovalHandlers {
  const keyboard = openKeyboard();
  if (keyboard === null) return {};
  const turns = new Lanes();
  const inTurn =
    <Answer>(ask: (approval: IPendingApproval, read: ILineReader) => Promise<Answer | undefined>) =>
    (approval: IPendingApproval, withdrawn: AbortSignal): Promise<Answer | undefined> => {
      const signal = AbortSignal.any([withdrawn, view.stopped]);
      const read: ILineReader = (prompt: string, isSecret?: boolean) => readLine(keyboard, prompt, signal, isSecret);
      return turns.run('terminal', () => (signal.aborted ? undefined : view.pause(() => ask(approval, read))));
    };
  return { onApproval: inTurn(askDecision), onQuestion: inTurn(askQuestions) };
}
