import { AsyncLocalStorage } from 'node:async_hooks';
import type { Socket } from 'node:net';

const origins = new AsyncLocalStorage<Socket>();

/** Runs `work`, and all that it awaits, as a request that came over this connection. */
export function fromConnection<Value>(socket: Socket, work: () => Value): Value {
  return origins.run(socket, work);
}

/** Undefined for a request of the program that the controller runs in. */
export function currentConnection(): Socket | undefined {
  return origins.getStore();
}
