import { stripVTControlCharacters } from 'node:util';
import { type ArgsDef, type CommandDef, renderUsage } from 'citty';
import { invalidRequest } from '../../shared/base/errors.ts';
import { VERSION } from '../../shared/node/build.ts';
import { CLI_COMMANDS } from '../commands/index.ts';
import { COMMON_FLAGS, type ICliCommand } from './command.ts';

const PROGRAM: CommandDef = { meta: { name: 'jg-agent-hq', version: VERSION } };
const COMMON_COMMANDS =
  'run ui ps show history-search diff approve deny answer steer interrupt doctor serve stop'.split(' ');
/** A command belongs to the first that matches, or else to `controller`. No topic has a command's name. */
const TOPICS: Record<string, RegExp> = {
  task: /^task /,
  hub: /^hub /,
  plan: /plan/,
  worktree: /worktree|diff|undo|files-change|project-attach|workspace-move/,
  snapshot: /^snapshot /,
  turn: /^(run|wait|steer|interrupt|approv|deny|answer|queue|action|uncertain|live-items|events|watch)/,
  history: /^(ps|show|export|history|threads?$|turns|item|session|active|observation)/,
  control: /thread|recover/,
  provider: /^(capabilities|models|configuration|skill|plugins|mcp|account|usage|login|provider)/,
};

export const TOPIC_NAMES: string[] = [...Object.keys(TOPICS), 'controller'];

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

function listed(names: string[]): string {
  const width = Math.max(...names.map(({ length }) => length));
  return names.map((name) => `  ${name.padEnd(width)}  ${CLI_COMMANDS[name]?.summary}`).join('\n');
}

function topicOf(name: string): string {
  return Object.entries(TOPICS).find(([, pattern]) => pattern.test(name))?.[0] ?? 'controller';
}

/** The commands of one topic or, without one, the common commands and the names of the others. */
function overview(topic: string | undefined): string {
  const namesIn = (wanted: string): string[] => Object.keys(CLI_COMMANDS).filter((name) => topicOf(name) === wanted);
  const advice = 'Each command takes --help.';
  if (topic !== undefined && namesIn(topic).length > 0) return `${listed(namesIn(topic))}\n\n${advice}`;
  const others = TOPIC_NAMES.map((each): string => {
    const names = namesIn(each).filter((name) => !COMMON_COMMANDS.includes(name));
    const lines = `${names.join(', ')},`.match(/\S.{0,84},/g) ?? [];
    return `  ${each.padEnd(12)}${lines.join(`\n${' '.repeat(14)}`).slice(0, -1)}`;
  });
  return [
    `jg-agent-hq ${VERSION}: run Claude Code, Codex and any ACP agent through one durable controller`,
    'Start with: jg-agent-hq run "What does this project do?"',
    listed(COMMON_COMMANDS),
    `More, by topic ("jg-agent-hq help TOPIC" describes them):\n\n${others.join('\n')}`,
    advice,
  ].join('\n\n');
}

/** `name` is a command's, a topic's or absent. */
export async function renderHelp(name: string | undefined, command: ICliCommand | undefined): Promise<string> {
  if (name && !command && !name.startsWith('-') && !TOPIC_NAMES.includes(name))
    throw invalidRequest(`There is no command or topic "${name}". See "jg-agent-hq --help".`);
  if (!name || !command) return `${overview(name)}\n`;
  const text = (await renderUsage(describe(name, command), PROGRAM)).replace(/ +$/gm, '').trimEnd();
  return `${process.stdout.isTTY ? text : stripVTControlCharacters(text)}\n`;
}
