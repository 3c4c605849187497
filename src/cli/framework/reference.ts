// Writes the command tree as Markdown, for docs/reference/cli.md. A test keeps that page equal to this output.

import type { IProgram } from './command.ts';
import { flagDescription, flagLabel, usageLine } from './help.ts';
import type { INamedCommand } from './tree.ts';

function cell(text: string): string {
  return text.replaceAll('|', '\\|');
}

function describeCommand(program: IProgram, named: INamedCommand): string {
  const { summary, details, args, flags, examples } = named.command;
  const rows = [
    ...Object.values(args).map(({ name, description }) => `| \`${name}\` | ${cell(description)} |`),
    ...Object.entries(flags).map(
      ([key, flag]) => `| \`${cell(flagLabel(key, flag))}\` | ${cell(flagDescription(flag))} |`,
    ),
  ];
  return [
    `#### \`${usageLine(named)}\``,
    `${summary}.${details ? ` ${details}` : ''}`,
    ...(rows.length > 0 ? [['| Argument or flag | Meaning |', '|---|---|', ...rows].join('\n')] : []),
    `Example: ${examples.map((line) => `\`${program.name} ${line}\``).join(', or ')}`,
  ].join('\n\n');
}

/** A section for each topic, with each command's arguments, flags and examples. */
export function renderReference(program: IProgram): string {
  const sections = program.topics.flatMap((topic) => [
    `### Topic ${topic.name}`,
    `${topic.summary}.${topic.details ? ` ${topic.details}` : ''}`,
    ...Object.entries(topic.commands).map(([name, command]) => describeCommand(program, { name, command, topic })),
  ]);
  return `${sections.join('\n\n')}\n`;
}
