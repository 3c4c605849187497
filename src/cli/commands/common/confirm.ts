// Asks a person on a terminal before a change.

import { isatty } from 'node:tty';
import { EXIT, type IInvocation, plain, printNote } from '../../framework/index.ts';
import { readLine } from '../../terminal/index.ts';

/** Whether to show a preview and ask: only on a terminal, and only if no flag has answered already. */
export function shouldAsk({ isJson, values }: IInvocation<{ yes: boolean; expect?: string | undefined }>): boolean {
  return isatty(0) && isatty(1) && !isJson && !values.yes && values.expect === undefined;
}

/** Asks until the person picks one of `choices`, which have a label for each word. The end of input is a no. */
export async function choose(question: string, choices: Record<string, string>): Promise<string> {
  for (;;) {
    const prompt = `${plain(question)} ${Object.values(choices).join(', ')}: `;
    const typed = (await readLine(0, prompt, new AbortController().signal))?.trim().toLowerCase() ?? 'no';
    const word = typed === '' ? undefined : Object.keys(choices).find((each) => each.startsWith(typed));
    if (word !== undefined) return word;
    printNote('Type one of the letters in brackets.');
  }
}

export async function confirm(question: string): Promise<boolean> {
  return (await choose(question, { yes: '[y]es', no: '[n]o' })) === 'yes';
}

export function declined(): number {
  printNote('Nothing was changed.');
  return EXIT.failed;
}
