import { AsyncLocalStorage } from 'node:async_hooks';
import type { Socket } from 'node:net';

export interface IConnection {
  socket: Socket;
  /** It came to the gateway on the loopback interface, and not to the Unix socket. */
  isHttp: boolean;
}

const origins = new AsyncLocalStorage<IConnection | undefined>();

/** Runs `work`, and all that it awaits, as a request that came over this connection. */
export function fromConnection<Value>(connection: IConnection, work: () => Value): Value {
  return origins.run(connection, work);
}

/**
 * For a request that is made in this process. Only the gateway's stands for a connection. Any other may come from a
 * callback that an earlier request set up, and is the program's own all the same.
 */
export function fromThisProcess<Value>(work: () => Value): Value {
  return origins.getStore()?.isHttp ? work() : origins.run(undefined, work);
}

/** Undefined for a request of the program that the controller runs in. */
export function currentConnection(): IConnection | undefined {
  return origins.getStore();
}
