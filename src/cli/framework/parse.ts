// Checks a command line against its command's declaration, and converts each value to its declared type.

import { parseArgs } from 'node:util';
import { type ILocation, locate } from '../../controller/client/location.ts';
import {
  allFlags,
  COMMON_FLAGS,
  flagName,
  type ICommand,
  type IFlag,
  type IFlags,
  type IInvocation,
  type IProgram,
} from './command.ts';
import type { INamedCommand } from './tree.ts';

/** A command line that does not fit its command. `runCli` adds suggestions and a pointer to the help. */
export class UsageError extends Error {
  /** The flag, without its dashes, if the problem is that the command has no such flag. */
  readonly unknownFlag: string | undefined;

  constructor(message: string, unknownFlag?: string) {
    super(message);
    this.unknownFlag = unknownFlag;
  }
}

interface ITokens {
  /** What was typed for each flag, by its key. A switch has an empty string for each use. */
  flagTexts: Map<string, string[]>;
  words: string[];
  countBeforeDashes: number | undefined;
}

/** Joins words as a sentence would: `a, b or c`. */
export function listWithOr(words: readonly string[]): string {
  return words.length > 1 ? `${words.slice(0, -1).join(', ')} or ${words.at(-1)}` : words.join('');
}

function tokenize(flags: IFlags, args: readonly string[]): ITokens {
  const declared = new Map(Object.entries(flags).map(([key, flag]) => [flagName(key), { key, flag }]));
  const options = [...declared].map(([name, { flag }]) => [
    name,
    { type: flag.type === 'boolean' ? 'boolean' : 'string', ...(flag.short && { short: flag.short }) },
  ]);
  const { tokens } = parseArgs({ args: [...args], options: Object.fromEntries(options), strict: false, tokens: true });
  const result: ITokens = { flagTexts: new Map(), words: [], countBeforeDashes: undefined };
  for (const token of tokens) {
    if (token.kind === 'positional') result.words.push(token.value);
    if (token.kind === 'option-terminator') result.countBeforeDashes = result.words.length;
    if (token.kind !== 'option') continue;
    const { name, rawName, value, inlineValue } = token;
    const found = declared.get(name);
    if (!found) throw new UsageError(`There is no flag ${rawName}`, name);
    if (found.flag.type === 'boolean') {
      if (value !== undefined) throw new UsageError(`--${name} takes no value`);
    } else if (value === undefined) {
      throw new UsageError(`--${name} needs a value`);
    } else if (!inlineValue && /^-./.test(value)) {
      throw new UsageError(`--${name} needs a value. Write one that starts with a dash as --${name}=VALUE`);
    } else if (value === '') {
      throw new UsageError(`--${name} is empty`);
    }
    result.flagTexts.set(found.key, [...(result.flagTexts.get(found.key) ?? []), value ?? '']);
  }
  return result;
}

function readChoice(label: string, choices: readonly string[] | undefined, text: string): string {
  const chosen = choices ? choices.find((choice) => choice === text.trim().toLowerCase()) : text;
  if (chosen === undefined) throw new UsageError(`${label} is ${listWithOr(choices ?? [])}`);
  return chosen;
}

function readNumber(label: string, { type, minimum = 0 }: IFlag, text: string): number {
  const value = Number(text);
  const isNumber = /^\s*\d*\.?\d+\s*$/.test(text) && (type === 'number' || Number.isSafeInteger(value));
  if (isNumber && value >= minimum) return value;
  throw new UsageError(`${label} takes a ${type === 'integer' ? 'whole ' : ''}number, ${minimum || 'zero'} or more`);
}

function readFlag(key: string, flag: IFlag, texts: readonly string[]): unknown {
  const label = `--${flagName(key)}`;
  if (flag.type === 'boolean') return texts.length > 0;
  if (flag.isRepeatable) {
    const parts = flag.isCommaSeparated ? texts.flatMap((text) => text.split(',').map((part) => part.trim())) : texts;
    return parts.map((text) => readChoice(label, flag.choices, text));
  }
  const [text, repeat] = texts;
  if (repeat !== undefined) throw new UsageError(`${label} is given more than once`);
  if (text === undefined) return undefined;
  return flag.type === 'string' ? readChoice(label, flag.choices, text) : readNumber(label, flag, text);
}

function readValues(command: ICommand, { flagTexts, words }: ITokens): Record<string, unknown> {
  const values: Record<string, unknown> = {};
  for (const [key, flag] of Object.entries(command.flags)) values[key] = readFlag(key, flag, flagTexts.get(key) ?? []);

  const remaining = [...words];
  for (const [key, { name, choices, isRequired, isRest }] of Object.entries(command.args)) {
    const taken = remaining.splice(0, isRest ? remaining.length : 1).map((word) => readChoice(name, choices, word));
    if (isRequired && taken.length === 0) throw new UsageError(`${name} is required`);
    if (taken.length > 0 && flagTexts.has(key)) throw new UsageError(`Give ${name} or --${flagName(key)}, not both`);
    values[key] ??= isRest ? taken : taken[0];
  }
  if (remaining.length > 0) throw new UsageError('There are too many arguments');

  for (const [key, { isRequired }] of Object.entries(command.flags)) {
    const isGiven = flagTexts.has(key) || (key in command.args && values[key] !== undefined);
    if (isRequired && !isGiven) throw new UsageError(`--${flagName(key)} is required`);
  }
  return values;
}

/** Parses the words that follow a command's name. It throws a `UsageError` if they do not fit the command. */
export function parseInvocation(
  program: IProgram,
  { name, command }: INamedCommand,
  args: readonly string[],
): IInvocation<Record<string, unknown>> {
  const flags = allFlags(command);
  const tokens = tokenize(flags, args);
  const values = readValues(command, tokens);
  const readRoot = (key: keyof IInvocation['roots'] | 'project'): string | undefined => {
    const texts = tokens.flagTexts.get(key) ?? [];
    // A command that redeclares the flag has checked it already, and may allow several.
    if (!(key in command.flags)) readFlag(key, COMMON_FLAGS[key], texts);
    return texts[0];
  };
  const roots = { stateRoot: readRoot('stateRoot'), workspaceRoot: readRoot('workspaceRoot') };
  const timeLimitKey = Object.keys(flags).find((key) => flags[key]?.isTimeLimit);
  const seconds = timeLimitKey && values[timeLimitKey];
  return {
    name,
    values,
    isJson: tokens.flagTexts.has('json'),
    roots,
    location: (): ILocation => locate(roots),
    project: 'project' in command.flags ? undefined : readRoot('project'),
    countBeforeDashes: tokens.countBeforeDashes,
    timeLimitMs: typeof seconds === 'number' ? seconds * 1000 : undefined,
    program,
  };
}
