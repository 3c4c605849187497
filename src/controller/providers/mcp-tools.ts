import type { IBridgeCredential } from '../contracts/tasks/bridge.ts';
import type { IAgentToolDescriptor } from './port-tools.ts';

/**
 * The tools whose schemas are always loaded, since a delegation needs them at once. Claude Code shows its model only
 * the names of other MCP tools.
 */
const ALWAYS_LOADED = ['hq_invocation_read', 'hq_delegate', 'hq_request_input', 'hq_report_read'];

/** The agent tools as an MCP server lists them. */
export function toMcpTools(descriptors: readonly IAgentToolDescriptor[]): IBridgeCredential['tools'] {
  return descriptors.map(({ isReadOnly, ...tool }) => ({
    ...tool,
    annotations: { readOnlyHint: isReadOnly },
    _meta: ALWAYS_LOADED.includes(tool.name) ? { 'anthropic/alwaysLoad': true } : {},
  }));
}
