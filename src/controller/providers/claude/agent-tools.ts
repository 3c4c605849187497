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
 * Gives the tools to a process that has had no turn yet, and returns whether it did. `whyForbidden` names the setting
 * that rules them out, if one does.
 */
export async function offerTools(
  connection: ClaudeConnection,
  server: SessionToolServer,
  whyForbidden: string | undefined,
): Promise<boolean> {
  if (whyForbidden) requireNoProgramTools(CLAUDE.name, server.tools, whyForbidden);
  if (whyForbidden || server.tools.length === 0) return false;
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
  await connection.control('initialize', { sdkMcpServers: [AGENT_TOOLS_SERVER] });
  return true;
}

/** Has the CLI list the tools again. It answers once it has. */
export async function announceToolChange(connection: ClaudeConnection): Promise<void> {
  const message = { jsonrpc: '2.0', method: 'notifications/tools/list_changed' };
  await connection.control(MCP_REQUEST, { server_name: AGENT_TOOLS_SERVER, message });
}
