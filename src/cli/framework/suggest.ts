// Turns a wrong command or flag into an error that names the right one, by meaning first and then by spelling.

import { type HqError, invalidRequest } from '../../shared/base/errors.ts';
import { allFlags, flagName, type ICommand, type IProgram } from './command.ts';
import { listWithOr, type UsageError } from './parse.ts';
import { oneLine } from './plain.ts';
import { findTopic, type INamedCommand, listCommands, wordsOf } from './tree.ts';

const MAX_SUGGESTIONS = 3;
/** A word longer than this is not a mistyped name, so no time is spent comparing its spelling. */
const MAX_NAME_LENGTH = 40;

/** The number of insertions, deletions, substitutions and swaps of neighbours that turn one text into the other. */
function editDistance(from: string, to: string): number {
  const rows = [Array.from({ length: to.length + 1 }, (_unused, column) => column)];
  const at = (row: number, column: number): number => rows[row]?.[column] ?? Number.POSITIVE_INFINITY;
  for (let row = 1; row <= from.length; row++) {
    const cells = [row];
    rows.push(cells);
    for (let column = 1; column <= to.length; column++) {
      const substitution = at(row - 1, column - 1) + (from[row - 1] === to[column - 1] ? 0 : 1);
      const isSwap = from[row - 1] === to[column - 2] && from[row - 2] === to[column - 1];
      const swap = isSwap ? at(row - 2, column - 2) + 1 : substitution;
      cells.push(Math.min(at(row - 1, column) + 1, at(row, column - 1) + 1, substitution, swap));
    }
  }
  return at(from.length, to.length);
}

/** The names that are nearest in spelling, if any is near enough for a slip of the fingers. */
function nearestInSpelling(typed: string, names: readonly string[]): string[] {
  if (typed.length < 3 || typed.length > MAX_NAME_LENGTH) return [];
  const distances = names.map((name) => editDistance(wordsOf(typed).join('-'), wordsOf(name).join('-')));
  const nearest = Math.min(typed.length > 5 ? 2 : 1, ...distances);
  return names.filter((_name, index) => distances[index] === nearest);
}

function firstNonEmpty(...lists: string[][]): string[] {
  return [...new Set(lists.find((list) => list.length > 0))].slice(0, MAX_SUGGESTIONS);
}

/** A command's name, followed by the switch that makes it mean `word`, if it has one: `run --continue` for "resume". */
function withFlagFor(word: string, { name, command }: INamedCommand): string {
  const [key] =
    Object.entries(command.flags).find(
      ([each, { type, suggestFor }]) => type === 'boolean' && (flagName(each) === word || suggestFor?.includes(word)),
    ) ?? [];
  return key ? `${name} --${flagName(key)}` : name;
}

/** The commands that one word may mean: those that declare it in `suggestFor`, then those whose name has it. */
function meaningsOf(word: string, commands: readonly INamedCommand[]): string[] {
  const declared = commands.filter(({ command }) => command.suggestFor?.includes(word));
  const named = commands.filter(({ name }) => wordsOf(name).includes(word));
  const featuredFirst = declared.toSorted((a, b) => Number(!a.command.isFeatured) - Number(!b.command.isFeatured));
  return declared.length > 0 ? featuredFirst.map((each) => withFlagFor(word, each)) : named.map(({ name }) => name);
}

/** The commands that a noun and a verb may mean, in either order and with the noun in the singular or the plural. */
function meaningsOfPair(first: string, second: string, commands: readonly INamedCommand[]): string[] {
  const within = (noun: string, verb: string): string[] => {
    const singular = noun.replace(/s$/, '');
    const family = commands.filter(({ name, topic }) => topic.name === singular || wordsOf(name)[0] === singular);
    const named = family.filter(({ name }) => wordsOf(name).at(-1) === verb).map(({ name }) => name);
    return firstNonEmpty(named, meaningsOf(verb, family));
  };
  return firstNonEmpty(within(first, second), within(second, first));
}

/** The commands that the start of a command line may have meant, best first. */
function suggestCommands(program: IProgram, line: readonly string[]): string[] {
  const commands = listCommands(program);
  const names = commands.map(({ name }) => name);
  const typed = line[0]?.toLowerCase() ?? '';
  const [first = '', second = line[1]?.toLowerCase() ?? ''] = wordsOf(typed);
  const isOneWord = first === typed;
  const topics = program.topics.map(({ name }) => name);
  const ofTwoWords = firstNonEmpty(
    meaningsOfPair(first, second, commands),
    isOneWord && /^\w/.test(second) ? nearestInSpelling(`${first} ${second}`, names) : [],
  );
  // After a topic's name, the second word is the wrong one. It may be meant for another topic, as in `thread diff`.
  if (topics.includes(line[0] ?? ''))
    return firstNonEmpty(
      ofTwoWords,
      names.filter((name) => name === second),
      meaningsOf(second, commands),
    );
  return firstNonEmpty(
    names.filter((name) => name === typed),
    ofTwoWords,
    meaningsOf(typed, commands),
    nearestInSpelling(typed, names),
    nearestInSpelling(typed, topics).map((topic) => `help ${topic}`),
    typed.length < 3 ? [] : names.filter((name) => name.startsWith(typed)),
  );
}

/** The flags of a command that an unknown flag may have meant, best first, with their dashes. */
function suggestFlags(command: ICommand, unknownFlag: string): string[] {
  const typed = unknownFlag.toLowerCase();
  const flags = Object.entries(allFlags(command));
  const names = flags.map(([key]) => flagName(key));
  return firstNonEmpty(
    flags.filter(([, { suggestFor }]) => suggestFor?.includes(typed)).map(([key]) => flagName(key)),
    nearestInSpelling(typed, names),
    names.filter((name) => name.startsWith(typed) || wordsOf(name).includes(typed)),
  ).map((name) => `--${name}`);
}

function didYouMean(suggestions: readonly string[]): string {
  return suggestions.length === 0 ? '' : ` Did you mean ${listWithOr(suggestions.map((each) => `"${each}"`))}?`;
}

/** The error for a command line that starts with no command. `noun` is what was looked for. */
export function unknownCommandError(program: IProgram, line: readonly string[], noun: string = 'command'): HqError {
  const [first = '', second] = line;
  if (first.startsWith('-'))
    return invalidRequest(`The command comes first, before any flag. See "${program.name} --help".`);
  const topic = findTopic(program, first);
  const typed = topic && second !== undefined ? `${first} ${second}` : first;
  const help = topic ? `help ${topic.name}` : '--help';
  const advice = /\s/.test(first.trim())
    ? ` To send that to an agent, put "run" before it.`
    : didYouMean(suggestCommands(program, line));
  return invalidRequest(`There is no ${noun} "${oneLine(typed, 80)}".${advice} See "${program.name} ${help}".`);
}

function adviseOnFlag(command: ICommand, unknownFlag: string, commands: readonly INamedCommand[]): string {
  const argument = Object.values(command.args).find(
    ({ name }) => name.toLowerCase() === unknownFlag.replaceAll('-', '_'),
  );
  if (argument) return ` Give ${argument.name} as an argument, with no flag.`;
  const takesText = Object.values(command.args).some(({ isRest }) => isRest);
  const suggestions = suggestFlags(command, unknownFlag);
  if (suggestions.length > 0) return didYouMean(suggestions);
  if (takesText) return ' Put -- before text that starts with a dash.';
  // What the flag asks for may be another command's job, as with `ps -a`.
  const others = commands.filter((each) => each.command !== command && each.command.suggestFor?.includes(unknownFlag));
  return didYouMean(firstNonEmpty(meaningsOf(unknownFlag, others)));
}

/** The error for a command line that does not fit its command. */
export function explainUsageError(
  program: IProgram,
  { name, command, rest }: INamedCommand & { rest: readonly string[] },
  { message, unknownFlag }: UsageError,
): HqError {
  // `thread` is a command as well as a topic, and `thread ls` means one of the topic's commands.
  const [next] = rest;
  if (findTopic(program, name) && next !== undefined && !next.startsWith('-') && Object.keys(command.args).length === 0)
    return unknownCommandError(program, [name, next]);
  // A guess such as `login` or `worktrees list` can start with the name of another command than the one that was meant.
  const commands = listCommands(program);
  const meant = firstNonEmpty(
    meaningsOfPair(name, next ?? '', commands),
    commands.filter((each) => each.command.suggestFor?.includes(name)).map((each) => each.name),
  ).filter((each) => each !== name);
  const advice = unknownFlag === undefined ? didYouMean(meant) : adviseOnFlag(command, unknownFlag, commands);
  return invalidRequest(`${message}.${advice} See "${program.name} ${name} --help".`);
}
