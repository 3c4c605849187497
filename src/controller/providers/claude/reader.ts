import { ignore, onAbort } from '../../../shared/base/async.ts';
import { type IHandshake, shakeHands } from './catalog.ts';
import type { ClaudeConnection } from './connection.ts';

const NO_MCP_SERVERS = '--strict-mcp-config';

export type IRead<Value> = (handshake: IHandshake, connection: ClaudeConnection) => Value | Promise<Value>;

/**
 * Runs a read in a short-lived process, which gets no input, saves no session and starts none of the person's MCP
 * servers. Under a `managed-mcp.json` the CLI refuses the flag that turns those servers off, and starts the
 * organization's.
 */
export async function readInOwnProcess<Value>(
  connect: (args: string[]) => ClaudeConnection,
  signal: AbortSignal,
  read: IRead<Value>,
): Promise<Value> {
  const attempt = async (...args: string[]): Promise<Value> => {
    signal.throwIfAborted();
    const connection = connect(['--no-session-persistence', ...args]);
    const stopWatching = onAbort(signal, () => void connection.close().catch(ignore));
    try {
      return await read(await shakeHands(connection), connection);
    } finally {
      stopWatching();
      await connection.close();
    }
  };
  return attempt(NO_MCP_SERVERS).catch((error: unknown): Promise<Value> => {
    if (error instanceof Error && error.message.includes(NO_MCP_SERVERS)) return attempt();
    throw error;
  });
}
