// The MCP server behind `mcp serve`: a client of the controller that lets any MCP client start, follow, continue and
// stop agents, and read their work. No tool answers an approval, and its threads have only the rights that it was
// started with.
export { serveMcp } from './server.ts';
