// Builds the `config` that gives one Codex thread our tools and its own MCP servers. Codex keeps it in memory.

import { z } from 'zod';
import { HqError } from '../../../shared/base/errors.ts';
import { PROGRAM_TOOL_LIMITS } from '../../contracts/limits.ts';
import { AGENT_TOOLS_SERVER } from '../../contracts/tasks/bridge.ts';
import type { IMcpServerConfig } from '../../contracts/threads/setup.ts';
import type { ISessionRequest } from '../port.ts';
import type { IToolAddress } from './tool-endpoint.ts';

/** Longer than a call can wait and then run, so that the controller's own limits decide. */
const TOOL_TIMEOUT_SECONDS = (2 * PROGRAM_TOOL_LIMITS.longestMs) / 1000 + 60;

const ConfiguredSchema = z.object({ config: z.object({ mcp_servers: z.record(z.string(), z.unknown()) }) });

export function toolServerConfig({ url, authorization }: IToolAddress, tools: ISessionRequest['tools']): object {
  // Codex's model must search for an MCP tool before it sees the schema. That suits only a plain thread's one tool.
  const areListed = tools.length > 1 || tools.some(({ isProgramTool }) => isProgramTool);
  return {
    [`mcp_servers.${AGENT_TOOLS_SERVER}`]: {
      url,
      http_headers: { Authorization: authorization },
      required: true,
      default_tools_approval_mode: 'approve',
      tool_timeout_sec: TOOL_TIMEOUT_SECONDS,
      ...(areListed && { omit_tools_from: ['deferred'] }),
    },
  };
}

/** The names of the MCP servers in a reply to `config/read`. */
export function configuredServersIn(configuration: unknown): string[] {
  return Object.keys(ConfiguredSchema.safeParse(configuration).data?.config.mcp_servers ?? {});
}

function toNative(server: IMcpServerConfig, ownEnvNames: string[]): object {
  if ('url' in server) return { url: server.url, http_headers: server.headers };
  // Codex gives a server only a few variables, and those that `env_vars` names.
  return { command: server.command, args: server.args, env: server.env, env_vars: ownEnvNames };
}

export function ownSetupConfig({ mcpServers, ownEnvNames }: ISessionRequest, configuration: unknown): object {
  const servers = Object.entries(mcpServers);
  // Codex would merge the two entries, and so could send the headers or variables of one to the other.
  const taken = configuredServersIn(configuration).find((name) => Object.hasOwn(mcpServers, name));
  if (taken) {
    const message = `codex's own settings have an MCP server named ${taken}. Give this thread's another name.`;
    throw new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { nativeRejection: true });
  }
  return {
    ...Object.fromEntries(servers.map(([name, server]) => [`mcp_servers.${name}`, toNative(server, ownEnvNames)])),
    // A shell snapshot is a file with the value of every variable.
    ...(ownEnvNames.length > 0 && { 'features.shell_snapshot': false }),
  };
}
