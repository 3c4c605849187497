/** The name of the MCP server that offers the agent tools. */
export const AGENT_TOOLS_SERVER = 'jg-agent-hq';

/** The environment variable that gives the agent tools' MCP server the path of its credential file. */
export const BRIDGE_FILE_VARIABLE = 'JG_AGENT_HQ_BRIDGE_FILE';

/** The content of the credential file of a bridge, which is the MCP server process that offers one agent its tools. */
export interface IBridgeCredential {
  stateRoot: string;
  token: string;
  /** The agent tools, in the form in which MCP lists them. */
  tools: {
    name: string;
    description: string;
    inputSchema: object;
    annotations: { readOnlyHint: boolean };
    _meta: Record<string, unknown>;
  }[];
}
