import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { HqError } from '../../../shared/base/errors.ts';
import type { ISessionControl } from '../../contracts/threads/actions.ts';
import type { ITurnState } from '../../contracts/threads/receipts.ts';
import { notSent, refused } from '../cli-errors.ts';
import type { IControlOutcome, IProviderLogin } from '../port.ts';
import { optionalFlag, optionalNumber, optionalText } from '../wire.ts';
import { readMcpServers } from './catalog.ts';
import { CLAUDE } from './cli.ts';
import type { ClaudeConnection } from './connection.ts';
import type { ClaudeProcess } from './process.ts';

const LOGIN_DEADLINE_MS = 300_000;
const LOGIN_CHECK_MS = 500;
const APPLIED: IControlOutcome = { controlState: 'applied' };

const RewindSchema = z.object({ rewound: z.boolean(), reason: optionalText });
const PluginsSchema = z.object({ held: optionalFlag, error_count: optionalNumber });

/**
 * Rewinds the conversation to before a turn. The CLI requires the ID of the newest message, so that nothing unseen is
 * dropped. To know that ID, we first write a message of our own to the transcript.
 */
async function revert(process: ClaudeProcess, name: string, beforeTurnId: string): Promise<IControlOutcome> {
  const newest = await process.writeNameRecord(name).catch((error: unknown) => Promise.reject(notSent(error)));
  const reply = await process.connection.control('rewind_conversation', {
    target_message_uuid: beforeTurnId,
    last_seen_user_message_uuid: newest,
  });
  const { rewound, reason } = RewindSchema.parse(reply);
  if (rewound) return APPLIED;
  if (reason !== 'target_not_found') throw refused(CLAUDE, 'to revert', reason);
  throw new HqError(
    'JG_AGENT_HQ_NOT_FOUND',
    `The conversation has no turn ${beforeTurnId} that claude can go back to.`,
    { nativeRejection: true },
  );
}

async function reloadPlugins(connection: ClaudeConnection): Promise<IControlOutcome> {
  const { held, error_count } = PluginsSchema.parse((await connection.control('reload_plugins')) ?? {});
  if (held) return { controlState: 'held' };
  if (!error_count) return APPLIED;
  return {
    ...APPLIED,
    error: new HqError(
      'JG_AGENT_HQ_PROVIDER_FAILED',
      `claude reloaded its plugins with ${error_count} errors. "claude plugin list" shows them.`,
    ),
  };
}

export async function runControl(
  process: ClaudeProcess,
  name: string,
  command: ISessionControl,
): Promise<IControlOutcome> {
  const { connection } = process;
  if (command.kind === 'thread-revert') return revert(process, name, command.beforeTurnId);
  if (command.kind === 'plugins-reload') return reloadPlugins(connection);
  if (command.kind === 'skills-reload') await connection.control('reload_skills');
  else if (command.kind === 'mcp-reconnect')
    await connection.control('mcp_reconnect', { serverName: command.serverName });
  else if (command.kind === 'mcp-set-enabled')
    await connection.control('mcp_toggle', { serverName: command.serverName, enabled: command.isEnabled });
  else throw refused(CLAUDE, command.kind);
  return APPLIED;
}

/**
 * Polls an MCP server's state until it connects or time runs out, since the CLI announces neither a successful sign-in
 * nor a refused one.
 */
async function awaitConnection(connection: ClaudeConnection, serverName: string): Promise<ITurnState> {
  for (
    const deadline = performance.now() + LOGIN_DEADLINE_MS;
    performance.now() < deadline;
    await delay(LOGIN_CHECK_MS)
  ) {
    const { rows } = await readMcpServers(connection);
    if (rows.some(({ name, state }) => name === serverName && state === 'connected')) return 'completed';
  }
  return 'failed';
}

export async function startMcpLogin(connection: ClaudeConnection, serverName: string): Promise<IProviderLogin> {
  const { authUrl } = z
    .object({ authUrl: optionalText })
    .parse(await connection.control('mcp_authenticate', { serverName }));
  if (!authUrl)
    throw new HqError('JG_AGENT_HQ_ACTION_CONFLICT', `The MCP server ${serverName} needs no sign-in.`, {
      nativeRejection: true,
    });
  return { authorizationUrl: authUrl, completion: awaitConnection(connection, serverName) };
}
