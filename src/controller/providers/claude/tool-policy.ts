// Claude Code exempts a host's in-process MCP servers from its MCP policies. An administrator who limits MCP servers
// means ours too, so we apply those policies to ourselves.

import { existsSync } from 'node:fs';
import { z } from 'zod';
import { AGENT_TOOLS_SERVER } from '../../contracts/tasks/bridge.ts';
import { knownMembers, optional, optionalFlag, optionalText } from '../wire.ts';
import type { IHandshake } from './catalog.ts';

const MANAGED_MCP_FILE =
  process.platform === 'darwin'
    ? '/Library/Application Support/ClaudeCode/managed-mcp.json'
    : '/etc/claude-code/managed-mcp.json';

/** The permission rules that take away all of the server's tools. */
const WHOLE_SERVER_RULES = ['*', 'mcp__*', `mcp__${AGENT_TOOLS_SERVER}`, `mcp__${AGENT_TOOLS_SERVER}__*`];

const ServerListSchema = knownMembers(z.object({ serverName: optionalText, serverCommand: knownMembers(z.string()) }));
const PolicySchema = z.object({
  disableSideloadFlags: optionalFlag,
  strictPluginOnlyCustomization: optional(z.union([z.boolean(), z.array(z.string())])),
  allowManagedMcpServersOnly: optionalFlag,
  // An absent list allows every server, and an empty or malformed one allows none.
  allowedMcpServers: z.union([z.undefined(), ServerListSchema]).optional(),
  deniedMcpServers: ServerListSchema,
  permissions: optional(z.object({ deny: knownMembers(z.string()) })),
});
const SettingsSchema = z.object({
  effective: PolicySchema,
  sources: knownMembers(z.object({ source: z.string(), settings: PolicySchema })),
});

/** Whether a policy's entry names our server: by its name, or by the command that serves the same tools over stdio. */
function namesUs({ serverName, serverCommand }: z.infer<typeof ServerListSchema>[number]): boolean {
  return serverName === AGENT_TOOLS_SERVER || serverCommand.at(-1) === 'agent-bridge';
}

/**
 * Whether the CLI sees a `managed-mcp.json`. A wrapper can give it mounts of its own, which Linux shows under the
 * process's `root`.
 */
function hasManagedMcpFile({ pid }: IHandshake): boolean {
  return existsSync(MANAGED_MCP_FILE) || existsSync(`/proc/${pid}/root${MANAGED_MCP_FILE}`);
}

/**
 * The setting that forbids the agent tools in a process, as a clause, or undefined when none does. `settings` is the
 * process's reply to `get_settings`.
 */
export function whyToolsAreForbidden(handshake: IHandshake, settings: unknown): string | undefined {
  if (hasManagedMcpFile(handshake)) return `${MANAGED_MCP_FILE} has exclusive control of MCP servers`;
  const { data } = SettingsSchema.safeParse(settings);
  if (!data) return 'it did not report its settings, which may forbid them';
  const { effective, sources } = data;
  const managed = sources.find(({ source }) => source === 'policySettings')?.settings;
  if (managed?.disableSideloadFlags) return 'its managed settings set disableSideloadFlags';
  const pluginOnly = managed?.strictPluginOnlyCustomization;
  if (Array.isArray(pluginOnly) ? pluginOnly.includes('mcp') : pluginOnly)
    return 'its managed settings set strictPluginOnlyCustomization';
  if (effective.deniedMcpServers.some(namesUs)) return `deniedMcpServers in its settings lists ${AGENT_TOOLS_SERVER}`;
  const { allowedMcpServers } = managed?.allowManagedMcpServersOnly ? managed : effective;
  if (allowedMcpServers && !allowedMcpServers.some(namesUs))
    return `allowedMcpServers in its settings does not list the serverName ${AGENT_TOOLS_SERVER}`;
  const rule = effective.permissions?.deny.find((each) => WHOLE_SERVER_RULES.includes(each));
  return rule && `permissions.deny in its settings has ${rule}`;
}
