// Describes what an agent asks, for a terminal. Every result is already escaped, and safe to print.

import { quote } from 'shell-quote';
import type {
  IApproval,
  IApprovalOption,
  IFileChange,
  IQuestion,
} from '../../controller/contracts/threads/approvals.ts';
import { headingOf, revealedDiff } from '../../controller/contracts/threads/file-changes.ts';
import { fieldsOf } from '../../controller/contracts/threads/forms.ts';
import { revealed, revealedLine } from '../../shared/base/revealed.ts';
import { describeField } from './form.ts';

export function describeQuestion({ question, options, allowsMultiple }: IQuestion): string {
  const choices = options.map(({ label, description }, index) =>
    revealedLine(`  ${index + 1}. ${label}${description && description !== label ? `: ${description}` : ''}`),
  );
  const hint = allowsMultiple ? ' (several may be joined with commas)' : '';
  return [`? ${revealed(question)}${hint}`, ...choices].join('\n');
}

export function describeOption({ label, kind }: IApprovalOption): string {
  return `${revealedLine(label)}${kind.endsWith('always') ? ' (the agent remembers this)' : ''}`;
}

function describeChange(change: IFileChange, isHeaded: boolean): string[] {
  const lines = [...(isHeaded ? [headingOf(change)] : []), ...change.notes].map(revealedLine);
  return [...lines, ...(change.diff ? [revealedDiff(change).replace(/\n$/, '')] : [])];
}

/** Describes everything that accepting the approval would allow, with nothing shortened. */
export function describeSubject({ presentation }: Pick<IApproval, 'presentation'>): string {
  if (!presentation) return '';
  const { title, detail, command, input, remark, changes = [], questions, elicitation } = presentation;
  if (questions.length > 0) return questions.map(describeQuestion).join('\n');
  const isInDetail = command === null && changes.length === 0 && !input;
  const more = elicitation
    ? elicitation.mode === 'form'
      ? fieldsOf(elicitation.schema).map(describeField)
      : [elicitation.url]
    : [remark, isInDetail ? detail : input];
  const lines = [
    changes.length > 0 ? revealedLine(title) : revealed(title),
    ...more.flatMap((text) => (text ? revealed(text) : [])),
    ...changes.flatMap((change) => describeChange(change, changes.length > 1 || headingOf(change) !== title)),
  ];
  return `? ${lines.join('\n').replaceAll('\n', '\n  ')}`;
}

/** Like `describeSubject`, followed by the `--option` flags that choose among the agent's own options. */
export function describeRequest(approval: IApproval): string {
  const options = (approval.presentation?.options ?? []).map(
    (option) => `    --option=${quote([revealedLine(option.id)])}  ${describeOption(option)}`,
  );
  return [describeSubject(approval), ...options].join('\n');
}
