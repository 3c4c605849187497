// Reads which ACP agents `serve` is to offer, from the user's settings file and from `--acp-agent`.

import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join, resolve } from 'node:path';
import { parse } from 'shell-quote';
import { z } from 'zod';
import { ProviderIdSchema } from '../../../controller/contracts/primitives.ts';
import { AcpAgentSchema, type IAcpAgent } from '../../../controller/entries/serve.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { parseInput } from '../../../shared/base/parse.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { isInsideAny, unlessMissing } from '../../../shared/node/files.ts';
import { decodeText, parseJson } from '../../../shared/node/json-lines.ts';
import { readNamedFile, whyUnreadable } from '../../../shared/node/named-file.ts';

const MAX_SETTINGS_BYTES = 1024 * 1024;
const SettingsSchema = z.strictObject({
  $schema: z.string().optional(),
  acpAgents: z.record(z.string(), z.union([z.string(), AcpAgentSchema])).optional(),
});

type IEntry = [name: string, agent: string | IAcpAgent];

function splitCommand(line: string, subject: string): IAcpAgent {
  const words = parse(line, (variable: string) => `$${variable}`).map((word): string => {
    if (typeof word === 'string') return word;
    if ('pattern' in word) return word.pattern;
    throw invalidRequest(
      `No shell runs the command of ${subject}, so it cannot chain, redirect or hold a comment. Put that in a script.`,
    );
  });
  const [command, ...args] = words;
  if (!command) throw invalidRequest(`The command of ${subject} is empty.`);
  return { command, args };
}

/**
 * Converts entries to agents. A relative command is resolved against `base`, so that it is never looked for in a
 * thread's workspace.
 */
function toAgents(entries: IEntry[], source: string, base: string, home: string): Record<string, IAcpAgent> {
  const agents = new Map<string, IAcpAgent>();
  for (const [given, value] of entries) {
    const name = parseInput(ProviderIdSchema, given, `agent name "${given}" in ${source}`);
    if (agents.has(name)) throw invalidRequest(`${source} names the agent ${name} twice.`);
    const agent = typeof value === 'string' ? splitCommand(value, `${name} in ${source}`) : value;
    const expand = (word: string): string => (word.startsWith('~/') ? join(home, word.slice(2)) : word);
    const command = agent.command.includes('/') ? resolve(base, expand(agent.command)) : agent.command;
    agents.set(name, { ...agent, command, args: agent.args?.map(expand) });
  }
  return Object.fromEntries(agents);
}

function readSettings(path: string): IEntry[] {
  let content: unknown;
  try {
    content = parseJson(decodeText(readNamedFile(path, MAX_SETTINGS_BYTES)).trim() || '{}');
  } catch (error) {
    throw invalidRequest(`${path} ${whyUnreadable(error)}.`);
  }
  return Object.entries(parseInput(SettingsSchema, content, `settings in ${path}`).acpAgents ?? {});
}

/**
 * The agents of the settings file, overridden by those of `--acp-agent NAME=COMMAND`. It refuses a settings file inside
 * a workspace.
 */
export function readAcpAgents(
  flags: string[],
  workspaces: readonly string[],
  env: IEnvironment,
): Record<string, IAcpAgent> {
  const home = env.HOME || homedir();
  const configHome =
    env.XDG_CONFIG_HOME && isAbsolute(env.XDG_CONFIG_HOME) ? env.XDG_CONFIG_HOME : join(home, '.config');
  const path = join(configHome, 'jg-agent-hq/settings.json');
  const real = unlessMissing(() => realpathSync(path));
  const roots = workspaces.map((root) => unlessMissing(() => realpathSync(root)) ?? root);
  if (real && isInsideAny(roots, real))
    throw invalidRequest(
      `${real} names commands to run, and is in a workspace, where agents can change it. Move it, with XDG_CONFIG_HOME if need be, or use --acp-agent.`,
    );
  const fromFlags = flags.map((flag): IEntry => {
    const [, name, command] = flag.match(/^([^=]+)=(.*)$/s) ?? [];
    if (name === undefined || command === undefined) throw invalidRequest('--acp-agent takes NAME=COMMAND.');
    return [name, command];
  });
  return {
    ...toAgents(real ? readSettings(path) : [], path, dirname(path), home),
    ...toAgents(fromFlags, '--acp-agent', process.cwd(), home),
  };
}
