import type { Socket } from 'node:net';
import type { IRuntimeOwner } from '../system/state-root.ts';

const MAX_KEPT = 32;
/** Far less than the controller waits, so that it never closes one just as we use it. */
const KEEP_MS = 1000;

export interface IConnection {
  socket: Socket;
  frames: AsyncGenerator<unknown, void>;
}

/** The connections that have been answered, kept for a moment because making one costs more than most requests. */
export class KeptConnections {
  #idle: IConnection[] = [];
  #runtimeEpoch: string | undefined;
  #timer: NodeJS.Timeout | undefined;

  take({ runtimeEpoch }: IRuntimeOwner): IConnection | undefined {
    if (runtimeEpoch !== this.#runtimeEpoch) this.clear();
    const connection = this.#idle.pop();
    connection?.socket.ref();
    return connection;
  }

  keep({ runtimeEpoch }: IRuntimeOwner, connection: IConnection): void {
    if (runtimeEpoch !== this.#runtimeEpoch) this.clear();
    this.#runtimeEpoch = runtimeEpoch;
    if (this.#idle.length >= MAX_KEPT) return void connection.socket.destroy();
    connection.socket.unref();
    this.#idle.push(connection);
    this.#timer ??= setTimeout(() => this.clear(), KEEP_MS).unref();
  }

  clear(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const { socket } of this.#idle.splice(0)) socket.destroy();
  }
}
