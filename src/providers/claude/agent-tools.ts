import type { IAgentToolsLease } from '../port-tools.ts';

/** Adds the one server beside the user's own. The controller checks each call of its tools, so the CLI need not ask. */
export function agentToolArguments({ server: { name, ...server } }: IAgentToolsLease): string[] {
  return [`--mcp-config=${JSON.stringify({ mcpServers: { [name]: server } })}`, `--allowedTools=mcp__${name}`];
}
