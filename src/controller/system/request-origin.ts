import { AsyncLocalStorage } from 'node:async_hooks';
import type { Socket } from 'node:net';

export interface IConnection {
  socket: Socket;
  /** Whether the connection is to the HTTP gateway on the loopback interface, and not to the Unix socket. */
  isHttp: boolean;
}

const origins = new AsyncLocalStorage<IConnection | undefined>();

/** Runs `work`, and all that it awaits, as a request that came over this connection. */
export function fromConnection<Value>(connection: IConnection, work: () => Value): Value {
  return origins.run(connection, work);
}

/**
 * Runs `work` as a request of the host program itself. Only a request from the gateway keeps its connection: any other
 * may run in a callback that an earlier request set up, and must not inherit that one's.
 */
export function fromThisProcess<Value>(work: () => Value): Value {
  return origins.getStore()?.isHttp ? work() : origins.run(undefined, work);
}

/** The connection over which the current request came. Undefined for a request of the host program itself. */
export function currentConnection(): IConnection | undefined {
  return origins.getStore();
}
