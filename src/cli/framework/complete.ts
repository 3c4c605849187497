// Works out what a shell may offer for the word that is being typed.

import {
  allFlags,
  flagName,
  type IArgument,
  type ICommand,
  type ICompletion,
  type IFlag,
  type IProgram,
} from './command.ts';
import { findCommand, listCommands, wordsOf } from './tree.ts';

export type ICandidate = readonly [word: string, description: string];

/** Looks up the values of a kind, such as the names of the project's threads. */
export type IValueSource = (kind: ICompletion) => Promise<ICandidate[]>;

/** The next word of each command's name that starts with the words typed so far. */
function nextNameWords(program: IProgram, typed: readonly string[]): ICandidate[] {
  return listCommands(program).flatMap(({ name, command }): ICandidate[] => {
    if (typed.length === 0) return [name.includes(' ') ? [wordsOf(name)[0] ?? '', ''] : [name, command.summary]];
    const words = wordsOf(name);
    const isContinued = words.length > typed.length && typed.every((word, index) => word === words[index]);
    return isContinued ? [[words.slice(typed.length).join('-'), command.summary]] : [];
  });
}

async function valuesOf(declared: IFlag | IArgument | undefined, source: IValueSource): Promise<ICandidate[]> {
  if (declared?.completes) return source(declared.completes);
  return (declared?.choices ?? []).map((choice) => [choice, '']);
}

async function completeCommand(
  command: ICommand,
  before: readonly string[],
  current: string,
  source: IValueSource,
): Promise<ICandidate[]> {
  const flags = new Map(Object.entries(allFlags(command)).map(([key, flag]) => [`--${flagName(key)}`, flag]));
  const takesValue = (word: string | undefined): boolean => (flags.get(word ?? '')?.type ?? 'boolean') !== 'boolean';
  const [, attached] = current.match(/^(--[\w-]+)=/) ?? [];
  if (attached)
    return (await valuesOf(flags.get(attached), source)).map(([word, text]) => [`${attached}=${word}`, text]);
  if (current.startsWith('-')) return [...flags].map(([name, { description }]) => [name, description]);
  // bash splits `--flag=value` into three words.
  const words = before.filter((word) => word !== '=');
  if (takesValue(words.at(-1))) return valuesOf(flags.get(words.at(-1) ?? ''), source);
  const position = words.filter((word, index) => !word.startsWith('-') && !takesValue(words[index - 1])).length;
  return valuesOf(Object.values(command.args)[position], source);
}

/** The candidates that start with `current`. `before` has the earlier words, without the program's name. */
export async function completeLine(
  program: IProgram,
  before: readonly string[],
  current: string,
  source: IValueSource,
): Promise<ICandidate[]> {
  const isHelp = before[0] === 'help';
  const typed = isHelp ? before.slice(1) : before;
  const found = isHelp ? undefined : findCommand(program, before);
  const candidates: ICandidate[] = [
    ...(before.length === 0 ? [['help', 'Describe a topic or a command'] as const] : []),
    ...(isHelp && typed.length === 0 ? program.topics.map(({ name, summary }) => [name, summary] as const) : []),
    // After `thread`, which is both a command and the start of others, both can follow.
    ...(found && Object.keys(found.command.args).length > 0 ? [] : nextNameWords(program, typed)),
    ...(found ? await completeCommand(found.command, found.rest, current, source) : []),
  ];
  return [...new Map(candidates)].filter(([word]) => word.startsWith(current));
}
