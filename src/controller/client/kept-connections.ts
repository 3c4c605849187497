import type { Socket } from 'node:net';
import type { IRuntimeOwner } from '../system/state-root.ts';

const MAX_KEPT = 32;
/**
 * How long an idle connection is kept. It is far below the controller's idle timeout, so the controller never closes
 * one just as it is reused.
 */
const KEEP_MS = 1000;

export interface IConnection {
  socket: Socket;
  frames: AsyncGenerator<unknown, void>;
}

/** A pool of idle socket connections. Opening a connection costs more than most requests do. */
export class KeptConnections {
  #idle: IConnection[] = [];
  #runtimeEpoch: string | undefined;
  #timer: NodeJS.Timeout | undefined;

  /** Gives an idle connection to the given controller process, if there is one. */
  take({ runtimeEpoch }: IRuntimeOwner): IConnection | undefined {
    if (runtimeEpoch !== this.#runtimeEpoch) this.clear();
    const connection = this.#idle.pop();
    connection?.socket.ref();
    return connection;
  }

  /** Returns a connection to the pool. An idle connection does not keep the process alive. */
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
