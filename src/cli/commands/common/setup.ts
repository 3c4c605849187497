// Converts `--env`, `--mcp-config` and `--metadata` into the setup that a thread takes.

import type { IMcpServerConfig, ISetupChange } from '../../../controller/contracts/threads/setup.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import type { ISetupValues } from '../flags.ts';
import { readJsonFlag } from './settings.ts';

export type IFlagSetup = Omit<ISetupChange, 'tools'>;

const VARIABLE_REFERENCE = /\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

function splitPair(pair: string): [name: string, value: string | undefined] {
  const at = pair.indexOf('=');
  return at === -1 ? [pair.trim(), undefined] : [pair.slice(0, at).trim(), pair.slice(at + 1)];
}

function readVariable(pair: string): [string, string] {
  const [name, value = process.env[name]] = splitPair(pair);
  if (value === undefined)
    throw invalidRequest(`--env ${name}: this shell has no such variable. Export it, or give NAME=VALUE.`);
  return [name, value];
}

function readLabel(pair: string): [string, string] {
  const [key, value] = splitPair(pair);
  if (value === undefined) throw invalidRequest(`--metadata takes KEY=VALUE, and "${pair}" has no "=".`);
  return [key, value];
}

/** Reads the servers of one `--mcp-config`. As in Claude Code, `${NAME}` and `${NAME:-DEFAULT}` stand for variables. */
function readServers(given: string, env: Record<string, string | undefined>): [string, IMcpServerConfig][] {
  const whole = readJsonFlag(given, '--mcp-config', 'The MCP configuration');
  const lookUp = (_reference: string, name: string, fallback: string | undefined): string => {
    const value = fallback === undefined ? env[name] : env[name] || fallback;
    if (value === undefined) throw invalidRequest(`--mcp-config needs the variable ${name}, which is not set.`);
    return value;
  };
  const expand = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? value.replace(VARIABLE_REFERENCE, lookUp) : value;
  return Object.entries(JSON.parse(JSON.stringify(whole.mcpServers ?? whole, expand)));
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
