import { stripVTControlCharacters } from 'node:util';
import { type ArgsDef, type CommandDef, renderUsage } from 'citty';
import { VERSION } from '../platform/build.ts';
import { COMMON_FLAGS, type ICliCommand } from './command.ts';
import { CLI_COMMANDS } from './command-table.ts';

const PROGRAM: CommandDef = {
  meta: {
    name: 'jg-agent-hq',
    version: VERSION,
    description: 'Run Claude Code and Codex through one durable controller',
  },
};

function describe(name: string, { summary, positionals = [], flags }: ICliCommand): CommandDef {
  const args: ArgsDef = {};
  for (const { name, description, isRequired = false } of positionals)
    args[name] = { type: 'positional', description, required: isRequired };
  for (const [flag, { type, description, valueHint, isRequired }] of Object.entries({
    ...flags,
    ...COMMON_FLAGS,
    ...flags,
  })) {
    args[flag] =
      type === 'boolean' ? { type, description } : { type: 'string', description, valueHint, required: isRequired };
  }
  return { meta: { name, description: summary }, args };
}

/** The help of one command, or without one, the list of commands. */
export async function renderHelp(name: string | undefined, command: ICliCommand | undefined): Promise<string> {
  const subCommands = Object.fromEntries(
    Object.entries(CLI_COMMANDS).map(([each, declared]) => [each, describe(each, declared)]),
  );
  const usage =
    name && command
      ? await renderUsage(describe(name, command), PROGRAM)
      : await renderUsage({ ...PROGRAM, subCommands });
  // citty spells out every command on the usage line, and then lists them again.
  const text = usage.replace(Object.keys(CLI_COMMANDS).join('|'), '<command>').replace(/ +$/gm, '').trimEnd();
  return `${process.stdout.isTTY ? text : stripVTControlCharacters(text)}\n`;
}
