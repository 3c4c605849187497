import { closeSync, openSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { isatty, ReadStream } from 'node:tty';
import type { IAnswers, IApprovalHandlers, IPendingApproval } from '../../client/sdk/approvals.ts';
import type { IApproval, IDecision, IQuestion } from '../../contracts/approvals.ts';
import { deferred, Lanes, onAbort } from '../../platform/async.ts';
import { readAnswer } from '../answers.ts';
import { printNote } from '../output.ts';
import type { TurnView } from './turn-view.ts';

const CHOICES: Record<IDecision, { word: string; label: string }> = {
  accept: { word: 'yes', label: '[y]es' },
  decline: { word: 'no', label: '[n]o' },
  acceptForSession: { word: 'session', label: 'for this [s]ession' },
  cancel: { word: 'cancel', label: '[c]ancel the turn' },
};

/** Piped input leaves the keyboard reachable as the controlling terminal. */
function hasKeyboard(): boolean {
  if (!isatty(2) || isatty(0)) return isatty(2);
  try {
    closeSync(openSync('/dev/tty', 'r'));
    return true;
  } catch {
    return false;
  }
}

/** Gives undefined at the end of input, or when the signal aborts. */
async function readLine(prompt: string, signal: AbortSignal, isSecret: boolean = false): Promise<string | undefined> {
  const input = isatty(0) ? process.stdin : new ReadStream(openSync('/dev/tty', 'r'));
  const lines = createInterface({ input, output: isSecret ? undefined : process.stderr, terminal: true, prompt });
  const answer = deferred<string | undefined>();
  if (isSecret) process.stderr.write(prompt);
  else lines.prompt();
  // The terminal is raw while we read, so Ctrl-C arrives as a key.
  lines.on('SIGINT', () => process.emit('SIGINT'));
  lines.on('line', answer.resolve).on('close', () => answer.resolve(undefined));
  const stopWatching = onAbort(signal, () => answer.resolve(undefined));
  const line = await answer.promise;
  stopWatching();
  lines.close();
  if (input !== process.stdin) input.destroy();
  if (line === undefined || isSecret) process.stderr.write('\n');
  return line;
}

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

async function askDecision(approval: IPendingApproval, signal: AbortSignal): Promise<IDecision | undefined> {
  const { decisions, detail } = approval.presentation;
  const offered = (Object.keys(CHOICES) as IDecision[]).filter(
    (each) => each === 'decline' || decisions.includes(each),
  );
  printNote(describeRequest(approval));
  for (;;) {
    const typed = (await readLine(`  ${offered.map((each) => CHOICES[each].label).join(', ')}, [d]etails: `, signal))
      ?.trim()
      .toLowerCase();
    if (typed === undefined) return undefined;
    const decision = typed === '' ? undefined : offered.find((each) => CHOICES[each].word.startsWith(typed));
    if (decision) return decision;
    if (typed !== '' && 'details'.startsWith(typed)) printNote(detail);
  }
}

async function askQuestions({ presentation }: IPendingApproval, signal: AbortSignal): Promise<IAnswers | undefined> {
  const answers = new Map<string, string[]>();
  for (const question of presentation.questions) {
    printNote(describeQuestion(question));
    const isAllowed = (answer: string): boolean =>
      question.allowsFreeText || question.options.some(({ label }) => label.toLowerCase() === answer.toLowerCase());
    while (!answers.has(question.id)) {
      const typed = await readLine('  Answer: ', signal, question.isSecret);
      if (typed === undefined) return undefined;
      const given = readAnswer(question, typed);
      if (given.length > 0 && given.every(isAllowed)) answers.set(question.id, given);
    }
  }
  return Object.fromEntries(answers);
}

/** Handlers that ask the person at the terminal, one request at a time. Without a terminal there are none. */
export function terminalHandlers(view: TurnView): IApprovalHandlers {
  if (!hasKeyboard()) return {};
  const turns = new Lanes();
  const inTurn =
    <Answer>(ask: (approval: IPendingApproval, signal: AbortSignal) => Promise<Answer | undefined>) =>
    (approval: IPendingApproval, withdrawn: AbortSignal): Promise<Answer | undefined> => {
      const signal = AbortSignal.any([withdrawn, view.stopped]);
      return turns.run('terminal', () => (signal.aborted ? undefined : view.pause(() => ask(approval, signal))));
    };
  return { onApproval: inTurn(askDecision), onQuestion: inTurn(askQuestions) };
}
