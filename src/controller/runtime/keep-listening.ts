import { existsSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { ignore } from '../../shared/base/async.ts';
import { ensurePrivateDirectory } from '../../shared/node/files.ts';
import type { ILog } from '../../shared/node/log.ts';
import { watchEntries } from '../../shared/node/watch.ts';
import type { EventBus } from '../core/index.ts';
import type { IOwnership } from './ownership.ts';
import type { SocketServer } from './socket-server.ts';

/**
 * How long to wait before recreating a deleted socket. Recreating it at once would make an `rm -r` of the whole state
 * root fail.
 */
const SETTLE_MS = 250;

/** Listens again whenever the socket is deleted, as by a cleaner of `/tmp`, until the bus closes. */
export function keepListening(server: SocketServer, ownership: IOwnership, bus: EventBus, log: ILog): void {
  const { socketPath } = ownership;
  let timer: NodeJS.Timeout | undefined;
  const listenAgain = async (): Promise<void> => {
    if (existsSync(socketPath) || ownership.isLost()) return;
    ensurePrivateDirectory(dirname(socketPath));
    await server.listen(socketPath);
    log('The socket was deleted, so the controller listens again');
  };
  const stopWatching = watchEntries(dirname(socketPath), [basename(socketPath)], (): void => {
    clearTimeout(timer);
    timer = setTimeout(
      () => listenAgain().catch((error) => log('The socket could not be made again', error)),
      SETTLE_MS,
    );
  });
  const closed = (): void => {
    stopWatching();
    clearTimeout(timer);
  };
  bus.listen({ event: ignore, closed });
}
