// What `mcp serve` needs to offer this controller's threads to an MCP client.
export { serveMcp } from '../mcp-server/index.ts';
