// The pages of `--help`: the overview, one for each topic, and one for each command.

import { VERSION } from '../../shared/node/build.ts';
import { COMMON_FLAGS, flagName, type IFlag, type IProgram, type ITopic } from './command.ts';
import { unknownCommandError } from './suggest.ts';
import { findCommand, findTopic, type INamedCommand, listCommands } from './tree.ts';

const PAGE_WIDTH = 100;
/** A longer label gets a line of its own, so that it does not push every description to the right. */
const MAX_LABEL_WIDTH = 32;

type IRow = readonly [label: string, description: string];

function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

function paragraph(text: string | undefined): string {
  return text ? wrap(text, PAGE_WIDTH).join('\n') : '';
}

function twoColumns(rows: readonly IRow[]): string {
  const width = Math.max(0, ...rows.map(([label]) => label.length).filter((length) => length <= MAX_LABEL_WIDTH));
  const margin = `\n${' '.repeat(width + 4)}`;
  const layOutRow = ([label, description]: IRow): string =>
    `  ${label.length > width ? label + margin : label.padEnd(width + 2)}${wrap(description, PAGE_WIDTH - width - 4).join(margin)}`;
  return rows.map(layOutRow).join('\n');
}

function section(heading: string, rows: readonly IRow[]): string {
  return rows.length === 0 ? '' : `${heading}:\n${twoColumns(rows)}`;
}

function page(...blocks: string[]): string {
  return `${blocks.filter((block) => block !== '').join('\n\n')}\n`;
}

/** A flag as it is typed, such as `-y, --yes` or `--timeout <seconds>`. */
export function flagLabel(key: string, { type, short, choices, valueHint }: IFlag): string {
  const value = type === 'boolean' ? '' : ` <${valueHint ?? choices?.join('|') ?? (type === 'string' ? 'text' : 'n')}>`;
  return `${short ? `-${short}, ` : ''}--${flagName(key)}${value}`;
}

export function flagDescription({ description, isRequired, isRepeatable }: IFlag): string {
  const notes = [isRequired && 'required', isRepeatable && 'repeatable'].filter(Boolean);
  return notes.length > 0 ? `${description} (${notes.join(', ')})` : description;
}

/** A command's name with its arguments and required flags, such as `steer THREAD [TEXT...]`. */
export function usageLine({ name, command: { args, flags } }: INamedCommand): string {
  const words = Object.entries(args).map(([key, argument]) => {
    const word = argument.isRest ? `${argument.name}...` : argument.name;
    return argument.isRequired || flags[key]?.isRequired ? word : `[${word}]`;
  });
  const required = Object.entries(flags).filter(([key, { isRequired }]) => isRequired && !(key in args));
  return [name, ...words, ...required.map(([key, flag]) => flagLabel(key, flag))].join(' ');
}

/** Renders the first page of help: the most used commands, and the topics that have the rest. */
export function renderOverview(program: IProgram): string {
  const featured = listCommands(program).filter(({ command }) => command.isFeatured);
  return page(
    `${program.name} ${VERSION}: ${program.summary}`,
    `Start with: ${program.name} ${featured[0]?.command.examples[0]}`,
    section(
      'Commands',
      featured.map(({ name, command }) => [name, command.summary]),
    ),
    section(
      `Topics ("${program.name} help TOPIC" lists their commands)`,
      program.topics.map(({ name, summary }) => [name, summary]),
    ),
    "Each command takes --help. A space or a hyphen between a command's words is the same.",
  );
}

export function renderTopic(program: IProgram, { summary, details, commands }: ITopic): string {
  return page(
    `${summary}.`,
    twoColumns(Object.entries(commands).map(([name, command]) => [name, command.summary])),
    paragraph(details),
    `"${program.name} COMMAND --help" has a command's flags and an example.`,
  );
}

export function renderCommand(program: IProgram, named: INamedCommand): string {
  const { summary, details, args, flags, examples, commonFlags } = named.command;
  const common = Object.entries(COMMON_FLAGS)
    .filter(([key]) => !(key in flags) && (commonFlags?.some((each) => each === key) ?? true))
    .map(([key, flag]) => flagLabel(key, flag));
  return page(
    paragraph(`${summary}.${details ? ` ${details}` : ''}`),
    `Usage: ${program.name} ${usageLine(named)}`,
    section(
      'Arguments',
      Object.values(args).map(({ name, description }) => [name, description]),
    ),
    section(
      'Flags',
      Object.entries(flags).map(([key, flag]) => [flagLabel(key, flag), flagDescription(flag)]),
    ),
    `${examples.length > 1 ? 'Examples' : 'Example'}:\n${examples.map((line) => `  ${program.name} ${line}`).join('\n')}`,
    [
      ...(common.length > 0 ? [`Common flags: ${common.join(', ')}`] : []),
      `Related commands: ${program.name} help ${(findTopic(program, named.name) ?? named.topic).name}`,
    ].join('\n'),
  );
}

/** The page for `COMMAND --help`. Where a topic has the same name, as `thread` does, its commands come first. */
export function renderCommandHelp(program: IProgram, named: INamedCommand): string {
  const topic = findTopic(program, named.name);
  const intro = topic ? `${renderTopic(program, topic)}\n"${named.name}" is also a command of its own. ` : '';
  return intro + renderCommand(program, named);
}

/** The page for the words after `help`. A topic is preferred to a command of the same name. */
export function renderHelp(program: IProgram, words: readonly string[]): string {
  const subject = words.filter((word) => !word.startsWith('-') && word !== 'help');
  if (subject.length === 0) return renderOverview(program);
  const topic = findTopic(program, subject[0]);
  const found = findCommand(program, subject);
  if (topic && subject.length === 1) return renderTopic(program, topic);
  if (found) return renderCommand(program, found);
  throw unknownCommandError(program, subject, 'command or topic');
}
