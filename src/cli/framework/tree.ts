// Finds commands and topics in the command tree.

import type { ICommand, IProgram, ITopic } from './command.ts';

/** The most words that a command's name has. */
const MAX_NAME_WORDS = 4;

export interface INamedCommand {
  name: string;
  command: ICommand;
  topic: ITopic;
}

export function listCommands({ topics }: IProgram): INamedCommand[] {
  return topics.flatMap((topic) => Object.entries(topic.commands).map(([name, command]) => ({ name, command, topic })));
}

export function findTopic({ topics }: IProgram, name: string | undefined): ITopic | undefined {
  return topics.find((topic) => topic.name === name);
}

/** The words of a command's name, whether spaces or hyphens part them. */
export function wordsOf(name: string): string[] {
  return name.split(/[ -]/);
}

/**
 * Finds the command that a command line starts with, and gives the words that follow its name.
 *
 * A space and a hyphen are the same, so `thread close` is `thread-close`, and the longest name is taken. An exact
 * spelling of several words wins over both rules: `plan status` and `plan-status` differ, and `thread-undo preview`
 * undoes a thread named preview.
 */
export function findCommand(
  program: IProgram,
  words: readonly string[],
): (INamedCommand & { rest: string[] }) | undefined {
  const commands = listCommands(program);
  const longest = (matches: (name: string, typed: string) => boolean): ReturnType<typeof findCommand> => {
    for (let count = Math.min(words.length, MAX_NAME_WORDS); count > 0; count--) {
      const typed = words.slice(0, count).join(' ');
      const found = commands.find(({ name }) => matches(name, typed));
      if (found) return { ...found, rest: words.slice(count) };
    }
    return undefined;
  };
  const hyphenated = (name: string): string => name.replaceAll(' ', '-');
  return (
    longest((name, typed) => name === typed && wordsOf(name).length > 1) ??
    longest((name, typed) => name.length === typed.length && hyphenated(name) === hyphenated(typed))
  );
}
