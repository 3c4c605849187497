// Codex does not apply its list of allowed MCP servers to a client's dynamic tools. An administrator who limits MCP
// servers means our tools too, so we apply the list to ourselves.

import { z } from 'zod';
import { ignore } from '../../../shared/base/async.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { AGENT_TOOLS_SERVER } from '../../contracts/tasks/bridge.ts';
import { quoteOutput } from '../../system/quote-output.ts';
import { parseCliJson, runCli } from '../cli-command.ts';
import { optionalText } from '../wire.ts';
import { CODEX } from './cli.ts';
import type { CodexConnection } from './connection.ts';

const NoRequirementsSchema = z.object({ requirements: z.null() });
const ServerSchema = z.object({ enabled: z.boolean(), disabled_reason: optionalText });

/**
 * A clause that names the managed requirement which forbids the agent tools, or undefined when none does. The server
 * does not report its list of allowed MCP servers, which has several sources. So the CLI is asked whether it would
 * allow a server with our name, which it does not start.
 */
export async function whyToolsAreForbidden(
  connection: CodexConnection,
  path: string,
  env: IEnvironment,
): Promise<string | undefined> {
  if (NoRequirementsSchema.safeParse(await connection.request('configRequirements/read').catch(ignore)).success)
    return undefined;
  const name = AGENT_TOOLS_SERVER;
  const args = ['mcp', 'get', name, '--json', '-c', `mcp_servers.${name}.command="${name}"`];
  const server = await runCli(CODEX, path, args, env)
    .then((output) => parseCliJson(output, ServerSchema))
    .catch(ignore);
  if (!server) return 'it did not say whether its requirements allow them';
  if (server.enabled) return undefined;
  return `mcp_servers in its ${quoteOutput(server.disabled_reason ?? 'settings', env)} does not allow ${name}`;
}
