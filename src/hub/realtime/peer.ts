import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import { HubError } from '../../contracts/hub/errors.ts';
import { HUB_LIMITS, SOCKET_CLOSE_CODES } from '../../contracts/hub/limits.ts';
import type { IHubSocketMessage } from '../../contracts/hub/values.ts';
import { ignore } from '../../platform/async.ts';
import type { IReader } from '../permissions.ts';
import type { ITicket } from './tickets.ts';

const AS_TEXT = { binary: false };

export function encode(message: IHubSocketMessage): Buffer {
  return Buffer.from(JSON.stringify(message));
}

/** One open socket. */
export class Peer {
  readonly ticket: ITicket;
  /** The last sequence that it has been sent. Undefined until it has caught up. */
  cursor: number | undefined;
  /** As its room last found them. */
  reader: IReader | undefined;
  readonly #socket: WebSocket;
  readonly #stream: Duplex;
  #hasAnswered = true;

  constructor(socket: WebSocket, stream: Duplex, ticket: ITicket) {
    this.ticket = ticket;
    this.#stream = stream;
    this.#socket = socket.on('error', ignore).on('pong', () => {
      this.#hasAnswered = true;
    });
  }

  get isOpen(): boolean {
    return this.#socket.readyState === this.#socket.OPEN;
  }

  /** Resolves once the system has taken it, or the socket is gone. */
  send(message: IHubSocketMessage): Promise<unknown> {
    return new Promise((resolve) => this.#socket.send(encode(message), AS_TEXT, resolve));
  }

  /** Sends them in one write, and never waits. */
  push(frames: Buffer[]): void {
    if (!this.isOpen) return;
    if (this.#socket.bufferedAmount > HUB_LIMITS.socketBacklogBytes) {
      this.end(new HubError('unavailable', 'This socket has fallen too far behind. Replay from your cursor.'));
      return;
    }
    this.#stream.cork();
    for (const frame of frames) this.#socket.send(frame, AS_TEXT);
    this.#stream.uncork();
  }

  /** Drops a socket that has not answered the ping before this one. */
  ping(): void {
    if (this.#hasAnswered) this.#socket.ping();
    else this.#socket.terminate();
    this.#hasAnswered = false;
  }

  end(error: HubError): void {
    if (!this.isOpen) return;
    void this.send({ type: 'error', error: error.toJSON() });
    this.#socket.close(SOCKET_CLOSE_CODES[error.isPassing ? 'retry' : 'refused'], error.code);
  }
}
