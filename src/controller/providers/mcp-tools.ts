// Serves the controller's tools over MCP, to a CLI whose messages reach the controller without a child process.

import { z } from 'zod';
import { HqError } from '../../shared/base/errors.ts';
import { VERSION } from '../../shared/node/build.ts';
import { AGENT_TOOLS_SERVER, type IBridgeCredential } from '../contracts/tasks/bridge.ts';
import type { IAgentToolDescriptor, IProviderAgentTools } from './port-tools.ts';
import { optional, optionalText } from './wire.ts';

const METHOD_NOT_FOUND = -32601;

/**
 * The agent tools whose schemas are always loaded, as a program's are, since a delegation needs them at once. Claude Code
 * shows its model only the names of other MCP tools.
 */
const ALWAYS_LOADED = ['hq_invocation_read', 'hq_delegate', 'hq_request_input', 'hq_report_read'];

const RequestIdSchema = optional(z.union([z.string(), z.number()]));

export const McpMessageSchema = z.object({
  id: RequestIdSchema,
  method: z.string(),
  params: optional(
    z.object({
      protocolVersion: optionalText,
      name: optionalText,
      arguments: z.unknown().optional(),
      /** The request that a cancellation is about. */
      requestId: RequestIdSchema,
      /** Claude Code and Codex each put their own ID of a tool call here. */
      _meta: optional(z.object({ 'claudecode/toolUseId': optionalText, callId: optionalText })),
    }),
  ),
});
export type IMcpMessage = z.infer<typeof McpMessageSchema>;

/** The tools as an MCP server lists them. */
export function toMcpTools(descriptors: readonly IAgentToolDescriptor[]): IBridgeCredential['tools'] {
  return descriptors.map(({ isReadOnly, isProgramTool, ...tool }) => ({
    ...tool,
    annotations: { readOnlyHint: isReadOnly },
    _meta: isProgramTool || ALWAYS_LOADED.includes(tool.name) ? { 'anthropic/alwaysLoad': true } : {},
  }));
}

/** Throws if a session that cannot be given tools is to have a program's. `why` completes "… because". */
export function requireNoProgramTools(provider: string, tools: readonly IAgentToolDescriptor[], why: string): void {
  if (!tools.some(({ isProgramTool }) => isProgramTool)) return;
  const message = `${provider} cannot be given this thread's tools, because ${why}.`;
  throw new HqError('JG_AGENT_HQ_CAPABILITY_UNAVAILABLE', message, { nativeRejection: true });
}

/** The MCP server of one session. */
export class SessionToolServer {
  tools: readonly IAgentToolDescriptor[];
  readonly #agentTools: IProviderAgentTools;
  readonly #nativeId: () => string;

  constructor(agentTools: IProviderAgentTools, tools: readonly IAgentToolDescriptor[], nativeId: () => string) {
    this.tools = tools;
    this.#agentTools = agentTools;
    this.#nativeId = nativeId;
  }

  /** The response to a request. `signal` cancels a tool call. It never rejects. */
  async answer(message: IMcpMessage, signal: AbortSignal): Promise<object> {
    return { jsonrpc: '2.0', id: message.id, ...(await this.#outcomeOf(message, signal)) };
  }

  async #outcomeOf({ method, params }: IMcpMessage, signal: AbortSignal): Promise<object> {
    if (method === 'ping') return { result: {} };
    if (method === 'initialize') {
      const serverInfo = { name: AGENT_TOOLS_SERVER, version: VERSION };
      const capabilities = { tools: { listChanged: true } };
      return { result: { protocolVersion: params?.protocolVersion, capabilities, serverInfo } };
    }
    if (method === 'tools/list') return { result: { tools: toMcpTools(this.tools) } };
    if (method !== 'tools/call') return { error: { code: METHOD_NOT_FOUND, message: 'Method not found' } };
    const { text, isError } = await this.#agentTools.call({
      nativeId: this.#nativeId(),
      name: params?.name ?? '',
      arguments: params?.arguments,
      callId: params?._meta?.['claudecode/toolUseId'] ?? params?._meta?.callId,
      signal,
    });
    return { result: { content: [{ type: 'text', text }], isError } };
  }
}
