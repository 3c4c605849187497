// The controller's tools reach Claude Code as an MCP server inside the controller, whose messages travel on the control
// channel. A server named by `--mcp-config` would make the CLI wait up to 30 seconds for every other server too.

import { z } from 'zod';
import { AGENT_TOOLS_SERVER } from '../../contracts/tasks/bridge.ts';
import { McpMessageSchema, requireNoProgramTools, type SessionToolServer } from '../mcp-tools.ts';
import { CLAUDE } from './cli.ts';
import type { ClaudeConnection } from './connection.ts';

/**
 * The flag that lets the agent call our tools unasked, since the controller checks each call itself. Managed settings
 * can overrule it.
 */
export const ALLOW_AGENT_TOOLS: string = `--allowedTools=mcp__${AGENT_TOOLS_SERVER}`;

export const MCP_REQUEST = 'mcp_message';

const McpRequestSchema = z.object({
  subtype: z.literal(MCP_REQUEST),
  server_name: z.literal(AGENT_TOOLS_SERVER),
  message: McpMessageSchema,
});

/**
 * Answers a process's messages to the tools' server, and returns the fields of `initialize` that announce it. The
 * settings that could forbid the tools are known only after that request, so `settleTools` must follow before any turn.
 */
export function serveTools(connection: ClaudeConnection, server: SessionToolServer): { sdkMcpServers?: string[] } {
  if (server.tools.length === 0) return {};
  const unanswered = new Map<string | number | undefined, AbortController>();
  connection.serve((request: unknown): Promise<object> | undefined => {
    const message = McpRequestSchema.safeParse(request).data?.message;
    if (!message) return undefined;
    const { id, method, params } = message;
    if (method === 'notifications/cancelled') unanswered.get(params?.requestId)?.abort();
    // The control channel wants an answer even to a notification.
    if (id === undefined) return Promise.resolve({ mcp_response: { jsonrpc: '2.0', id: 0, result: {} } });
    const canceling = new AbortController();
    unanswered.set(id, canceling);
    return server.answer(message, canceling.signal).then((response): object => {
      unanswered.delete(id);
      return { mcp_response: response };
    });
  });
  return { sdkMcpServers: [AGENT_TOOLS_SERVER] };
}

/** Takes the tools away again if `whyForbidden` names a setting that rules them out. Returns whether the process has them. */
export async function settleTools(
  connection: ClaudeConnection,
  { tools }: SessionToolServer,
  whyForbidden: string | undefined,
): Promise<boolean> {
  if (tools.length === 0 || !whyForbidden) return tools.length > 0;
  requireNoProgramTools(CLAUDE.name, tools, whyForbidden);
  await connection.control('mcp_set_servers', { servers: {} });
  return false;
}

/** Has the CLI list the tools again. It answers once it has. */
export async function announceToolChange(connection: ClaudeConnection): Promise<void> {
  const message = { jsonrpc: '2.0', method: 'notifications/tools/list_changed' };
  await connection.control(MCP_REQUEST, { server_name: AGENT_TOOLS_SERVER, message });
}
