import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server } from 'node:http';
import { ignore, settlesWithin } from '../base/async.ts';
import { HqError } from '../base/errors.ts';
import { systemCode } from '../node/files.ts';

/** An HTTP server that has its port, and no handler yet. */
export async function listen(port: number, host: string): Promise<Server> {
  // Some clients offer h2c with every request, and expect a plain answer when it is not taken.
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

/** Requests that are under way get this long to finish. */
export async function closeServer(server: Server, graceMs: number): Promise<void> {
  await settlesWithin(once(server.close(), 'close'), graceMs);
  server.closeAllConnections();
}
