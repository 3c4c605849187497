import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { ignore, settlesWithin } from '../base/async.ts';
import { HqError } from '../base/errors.ts';
import { systemCode } from '../node/files.ts';

/** Creates an HTTP server and binds it. The caller adds its handlers, once it knows the port. */
export async function listen(port: number, host: string): Promise<Server> {
  // Some clients offer an h2c upgrade with every request, and expect an ordinary response when it is declined.
  const server = Object.assign(createServer(), {
    shouldUpgradeCallback: ({ headers }: IncomingMessage): boolean => /^websocket$/i.test(headers.upgrade ?? ''),
  });
  try {
    await once(server.listen(port, host), 'listening');
  } catch (cause) {
    const why = systemCode(cause) === 'EADDRINUSE' ? 'is in use' : `of ${host} cannot be used (${systemCode(cause)})`;
    throw new HqError('JG_AGENT_HQ_UNAVAILABLE', `Port ${port} ${why}. Choose another, or 0 for any that is free.`, {
      cause,
    });
  }
  return server.on('error', ignore);
}

/** Closes a server, giving running requests `graceMs` to finish. */
export async function closeServer(server: Server, graceMs: number): Promise<void> {
  await settlesWithin(once(server.close(), 'close'), graceMs);
  server.closeAllConnections();
}
