// Gives a thread the MCP servers that the editor names. The thread's metadata marks those, so that a later editor can
// replace them without touching the servers that somebody else gave the thread.

import type { McpServer } from '@agentclientprotocol/sdk';
import { AGENT_TOOLS_SERVER } from '../contracts/tasks/bridge.ts';
import type { IMcpServerConfig, ISetupChange } from '../contracts/threads/setup.ts';
import type { IManagedThread } from '../contracts/threads/threads.ts';

/** The start of the metadata key that marks a server as the editor's. The server's name follows. */
const MARK = 'acp-serve/mcp-server/';
/** The longest name that a thread's server may have, less some room for a suffix. */
const NAME_CHARACTERS = 60;

export type IServerChange = Pick<ISetupChange, 'mcpServers' | 'metadata'>;

function toRecord(pairs: readonly { name: string; value: string }[]): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}

function toConfig(server: McpServer): IMcpServerConfig {
  return 'url' in server
    ? { type: server.type, url: server.url, headers: toRecord(server.headers) }
    : { command: server.command, args: server.args, env: toRecord(server.env) };
}

/** The servers by names that a thread takes. An editor's are for people to read, and may have any character. */
function byValidName(servers: readonly McpServer[]): Map<string, IMcpServerConfig> {
  const named = new Map<string, IMcpServerConfig>();
  const isTaken = (name: string): boolean =>
    named.has(name) || name.toLowerCase().replaceAll('_', '-') === AGENT_TOOLS_SERVER;
  for (const server of servers) {
    const cleaned = server.name.replace(/[^\w-]+/g, '-').replace(/_{2,}/g, '_');
    const base = cleaned.slice(0, NAME_CHARACTERS).replace(/^[-_]+|[-_]+$/g, '') || 'server';
    let name = base;
    for (let ordinal = 2; isTaken(name); ordinal++) name = `${base}-${ordinal}`;
    named.set(name, toConfig(server));
  }
  return named;
}

/**
 * The change that gives a thread exactly these of the editor's servers, or undefined if there is nothing to change. A
 * server that the thread has from elsewhere wins over one of the same name, since its secrets could not be put back.
 */
export function changeOfServers(
  servers: readonly McpServer[],
  { metadata, mcpServerNames }: Pick<IManagedThread, 'metadata' | 'mcpServerNames'> = {
    metadata: {},
    mcpServerNames: [],
  },
): IServerChange | undefined {
  const earlier = mcpServerNames.filter((name) => MARK + name in metadata);
  const given = [...byValidName(servers)].filter(([name]) => earlier.includes(name) || !mcpServerNames.includes(name));
  const changes = [...earlier.map((name) => [name, null] as const), ...given];
  if (changes.length === 0) return undefined;
  return {
    mcpServers: Object.fromEntries(changes),
    metadata: Object.fromEntries(changes.map(([name, server]) => [MARK + name, server && 'editor'])),
  };
}
