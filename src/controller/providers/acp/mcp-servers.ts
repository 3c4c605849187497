// The MCP servers that an ACP agent is given for a session: the bridge to our tools, and the thread's own.

import type { McpServer } from '@agentclientprotocol/sdk';
import type { IMcpServerConfig } from '../../contracts/threads/setup.ts';
import type { ISessionRequest } from '../port.ts';
import type { IAgentToolDescriptor, IProviderAgentTools } from '../port-tools.ts';
import type { IHandshake } from './frames.ts';

function toPairs(values: Record<string, string> = {}): { name: string; value: string }[] {
  return Object.entries(values).map(([name, value]) => ({ name, value }));
}

export function toMcpServer(name: string, server: IMcpServerConfig): McpServer {
  return 'url' in server
    ? { type: server.type ?? 'http', name, url: server.url, headers: toPairs(server.headers) }
    : { name, command: server.command, args: server.args ?? [], env: toPairs(server.env) };
}

/**
 * The tools to offer a session. It gains others only by being opened again, so an agent that cannot resume a session
 * gets all the agent tools from the start.
 */
export function toolsToOffer(
  { agentCapabilities }: IHandshake,
  tools: ISessionRequest['tools'],
  { descriptors }: IProviderAgentTools,
): readonly IAgentToolDescriptor[] {
  if (agentCapabilities?.loadSession || agentCapabilities?.sessionCapabilities?.resume) return tools;
  return [...descriptors, ...tools.filter(({ isProgramTool }) => isProgramTool)];
}
