// The connector joins a controller to a hub. It pairs a folder with a project, registers the folder's agents, and runs
// the requests that their owner makes in the hub's sessions. It is a client of both, and part of neither.

import type { HqClient } from '../controller/client/sdk/client.ts';

export type { IConnectorChoices } from './choices.ts';
export type { IConnectorReport } from './context.ts';
export { type IConnectorOptions, runConnector } from './run.ts';

/** Serves the hub's MCP tools on standard input and output. The MCP SDK is loaded only when this is called. */
export async function serveTools(stateRoot: string, hq: HqClient): Promise<void> {
  const mcp = await import('./mcp.ts');
  await mcp.serveTools(stateRoot, hq);
}
