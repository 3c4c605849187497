// Converts `--env`, `--mcp-config` and `--metadata` into the setup that a thread takes.

import type { IMcpServerConfig, ISetupChange } from '../../../controller/contracts/threads/setup.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { expandVariables } from '../../../shared/base/variables.ts';
import { printWarning } from '../../framework/index.ts';
import type { ISetupValues } from '../flags.ts';
import { readJsonFlag } from './settings.ts';

export type IFlagSetup = Omit<ISetupChange, 'tools'>;

const SERVER_FIELDS = ['type', 'command', 'args', 'env', 'url', 'headers'];

function splitPair(flag: string, pair: string): [name: string, value: string | undefined] {
  const [, name = '', value] = /^([^=]*)(?:=(.*))?$/s.exec(pair) ?? [];
  if (name.trim() === '') throw invalidRequest(`${flag} needs a name before the "=".`);
  return [name.trim(), value];
}

function readVariable(pair: string): [string, string] {
  const [name, value = process.env[name]] = splitPair('--env', pair);
  if (typeof value !== 'string')
    throw invalidRequest(`--env ${name}: this shell has no such variable. Export it, or give NAME=VALUE.`);
  return [name, value];
}

function readLabel(pair: string): [string, string] {
  const [key, value] = splitPair('--metadata', pair);
  if (value === undefined) throw invalidRequest(`--metadata takes KEY=VALUE, and "${pair}" has no "=".`);
  return [key, value];
}

/** Reads a server as people's files have it, with the fields that other programs add. A disabled one gives no entry. */
function toServerEntry([name, written]: [string, unknown]): [string, IMcpServerConfig][] {
  const { disabled, ...fields } = Object(written) as Record<string, unknown>;
  if (disabled === true) return [];
  const others = Object.keys(fields).filter((field) => !SERVER_FIELDS.includes(field));
  if (!fields.command && !fields.url)
    throw invalidRequest(`--mcp-config: the server ${name} needs a command or a url.`);
  if (others.length > 0) printWarning(`--mcp-config: these fields of ${name} have no effect: ${others.join(', ')}.`);
  for (const field of others) delete fields[field];
  if (/^streamable-?http$/i.test(String(fields.type))) fields.type = 'http';
  return [[name, fields as IMcpServerConfig]];
}

/** Reads the servers of one `--mcp-config`. As in Claude Code, `${NAME}` and `${NAME:-DEFAULT}` stand for variables. */
function readServers(given: string, env: Record<string, string | undefined>): [string, IMcpServerConfig][] {
  const whole = readJsonFlag(given, '--mcp-config', 'The MCP configuration');
  const entries = Object.entries(whole.mcpServers ?? whole.servers ?? whole).flatMap(toServerEntry);
  return expandVariables(entries, env, '--mcp-config');
}

function recordOf<Value>(entries: [string, Value][]): Record<string, Value> | undefined {
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The setup that the flags give, or undefined when there is none. */
export function readSetup(values: ISetupValues): IFlagSetup | undefined {
  const env = recordOf(values.env.map(readVariable));
  const mcpServers = recordOf(values.mcpConfig.flatMap((given) => readServers(given, { ...process.env, ...env })));
  const metadata = recordOf(values.metadata.map(readLabel));
  return (env ?? mcpServers ?? metadata) && { env, mcpServers, metadata };
}
