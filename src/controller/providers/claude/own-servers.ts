// A thread's own MCP servers travel on the control channel. `--mcp-config` would put their secrets on the command line,
// or in a file.

import { z } from 'zod';
import { settlesWithin } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { AGENT_TOOLS_SERVER } from '../../contracts/tasks/bridge.ts';
import type { IMcpServerConfig } from '../../contracts/threads/setup.ts';
import { optional } from '../wire.ts';
import type { ClaudeConnection } from './connection.ts';

const ReplySchema = z.object({ errors: optional(z.record(z.string(), z.unknown())) });

/**
 * Starts a thread's own MCP servers, and returns the names of those that did not start. The CLI answers nothing else
 * meanwhile, so it throws if they take longer than `waitMs`.
 */
export async function startOwnServers(
  connection: ClaudeConnection,
  own: Record<string, IMcpServerConfig>,
  { hasTools, waitMs }: { hasTools: boolean; waitMs: number },
): Promise<string[]> {
  const entries = Object.entries(own).map(([name, server]): [string, object] => [
    name,
    'url' in server ? { ...server, type: server.type ?? 'http' } : server,
  ]);
  if (entries.length === 0) return [];
  // The request replaces every server that was added while the CLI runs, so ours is named again.
  if (hasTools) entries.push([AGENT_TOOLS_SERVER, { type: 'sdk', name: AGENT_TOOLS_SERVER }]);
  const reply = connection.control('mcp_set_servers', { servers: Object.fromEntries(entries) });
  if (await settlesWithin(reply, waitMs)) return Object.keys(ReplySchema.parse(await reply).errors ?? {});
  const message = `An MCP server of this thread (${Object.keys(own).join(', ')}) did not answer within ${waitMs / 1000} seconds. Check it, or remove it with thread-update.`;
  throw new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { nativeRejection: true });
}
