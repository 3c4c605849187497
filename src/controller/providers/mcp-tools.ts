import type { IBridgeCredential } from '../contracts/tasks/bridge.ts';
import type { IAgentToolDescriptor } from './port-tools.ts';

/** Claude Code shows its model only the names of MCP tools, unless told otherwise. A delegation needs these at once. */
const ALWAYS_LOADED = ['hq_invocation_read', 'hq_delegate', 'hq_request_input', 'hq_report_read'];

/** The agent tools as an MCP server lists them. */
export function toMcpTools(descriptors: readonly IAgentToolDescriptor[]): IBridgeCredential['tools'] {
  return descriptors.map(({ isReadOnly, ...tool }) => ({
    ...tool,
    annotations: { readOnlyHint: isReadOnly },
    _meta: ALWAYS_LOADED.includes(tool.name) ? { 'anthropic/alwaysLoad': true } : {},
  }));
}
