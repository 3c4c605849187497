// The agent tools reach Claude Code as an MCP server inside the controller, whose messages travel on the control
// channel. A server named by `--mcp-config` would make the CLI wait up to 30 seconds for every other server too.

import { z } from 'zod';
import { VERSION } from '../../../shared/node/build.ts';
import { AGENT_TOOLS_SERVER } from '../../contracts/tasks/bridge.ts';
import { toMcpTools } from '../mcp-tools.ts';
import type { IProviderAgentTools } from '../port-tools.ts';
import { optional, optionalText } from '../wire.ts';
import type { IHandshake } from './catalog.ts';
import type { ClaudeConnection } from './connection.ts';
import { whyToolsAreForbidden } from './tool-policy.ts';

const METHOD_NOT_FOUND = -32601;

/**
 * The flag that lets the agent call our tools unasked, since the controller checks each call itself. Managed settings
 * can overrule it.
 */
export const ALLOW_AGENT_TOOLS: string = `--allowedTools=mcp__${AGENT_TOOLS_SERVER}`;

export const MCP_REQUEST = 'mcp_message';

const McpRequestSchema = z.object({
  subtype: z.literal(MCP_REQUEST),
  server_name: z.literal(AGENT_TOOLS_SERVER),
  message: z.object({
    id: optional(z.union([z.string(), z.number()])),
    method: z.string(),
    params: optional(
      z.object({
        protocolVersion: optionalText,
        name: optionalText,
        arguments: z.unknown().optional(),
        _meta: optional(z.object({ 'claudecode/toolUseId': optionalText })),
      }),
    ),
  }),
});
type IMcpMessage = z.infer<typeof McpRequestSchema>['message'];

async function answer(
  tools: IProviderAgentTools,
  nativeId: string,
  { id, method, params }: IMcpMessage,
): Promise<object> {
  // The control channel wants an answer even to a notification.
  if (id === undefined || method === 'ping') return { result: {} };
  if (method === 'initialize') {
    const serverInfo = { name: AGENT_TOOLS_SERVER, version: VERSION };
    return { result: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo } };
  }
  if (method === 'tools/list') return { result: { tools: toMcpTools(tools.descriptors) } };
  if (method !== 'tools/call') return { error: { code: METHOD_NOT_FOUND, message: 'Method not found' } };
  const { text, isError } = await tools.call({
    nativeId,
    name: params?.name ?? '',
    arguments: params?.arguments,
    callId: params?._meta?.['claudecode/toolUseId'],
  });
  return { result: { content: [{ type: 'text', text }], isError } };
}

/**
 * Gives the agent tools to a process that has had no turn yet, unless its settings forbid that. Returns whether it did.
 */
export async function offerAgentTools(
  connection: ClaudeConnection,
  handshake: IHandshake,
  tools: IProviderAgentTools,
  nativeId: string,
): Promise<boolean> {
  if (await whyToolsAreForbidden(connection, handshake)) return false;
  connection.serve((request: unknown): Promise<object> | undefined => {
    const message = McpRequestSchema.safeParse(request).data?.message;
    if (!message) return undefined;
    return answer(tools, nativeId, message).then((outcome) => ({
      mcp_response: { jsonrpc: '2.0', id: message.id ?? 0, ...outcome },
    }));
  });
  await connection.control('initialize', { sdkMcpServers: [AGENT_TOOLS_SERVER] });
  return true;
}
