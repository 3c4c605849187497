// Asks whether Codex's list of allowed MCP servers has ours. Codex turns any other server off without a word, and does
// not apply the list to dynamic tools, though an administrator who limits MCP servers means those too.

import { z } from 'zod';
import { ignore } from '../../../shared/base/async.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { AGENT_TOOLS_SERVER } from '../../contracts/tasks/bridge.ts';
import { quoteOutput } from '../../system/quote-output.ts';
import { parseCliJson, runCli } from '../cli-command.ts';
import { optionalText } from '../wire.ts';
import { CODEX } from './cli.ts';
import { LOOPBACK } from './tool-endpoint.ts';

const NoRequirementsSchema = z.object({ requirements: z.null() });
const ServerSchema = z.object({ enabled: z.boolean(), disabled_reason: optionalText });

/**
 * A clause that names the managed requirement which forbids the agent tools, or undefined when none does. The server
 * does not report its list of allowed MCP servers, which has several sources. So the CLI is asked whether it would
 * allow a server with our name, which it does not start.
 */
export async function whyToolsAreForbidden(
  requirements: unknown,
  path: string,
  env: IEnvironment,
): Promise<string | undefined> {
  if (NoRequirementsSchema.safeParse(requirements).success) return undefined;
  const name = AGENT_TOOLS_SERVER;
  const args = ['mcp', 'get', name, '--json', '-c', `mcp_servers.${name}.url="http://${LOOPBACK}:1/mcp"`];
  const server = await runCli(CODEX, path, args, env)
    .then((output) => parseCliJson(output, ServerSchema))
    .catch(ignore);
  if (!server) return 'it did not say whether its requirements allow them';
  if (server.enabled) return undefined;
  return `mcp_servers in its ${quoteOutput(server.disabled_reason ?? 'settings', env)} does not allow ${name}`;
}
