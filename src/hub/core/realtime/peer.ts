import type { Duplex } from 'node:stream';
import { Sender, type WebSocket } from 'ws-unshimmed';
import { ignore } from '../../../shared/base/async.ts';
import { HUB_LIMITS, HubError, type IHubSocketMessage, SOCKET_CLOSE_CODES } from '../../contracts/index.ts';
import type { IReader } from '../permissions/rules.ts';
import type { ITicket } from './tickets.ts';

const WHOLE_TEXT = { fin: true, opcode: 1, mask: false, readOnly: false, rsv1: false };

/** Encodes a message as a WebSocket frame. A server's frames are not masked, so the same bytes suit every socket. */
export function frame(message: IHubSocketMessage): Buffer {
  return Buffer.concat(Sender.frame(Buffer.from(JSON.stringify(message)), WHOLE_TEXT));
}

/** One client's open WebSocket. */
export class Peer {
  readonly ticket: ITicket;
  /** The last sequence sent to this socket. Undefined until its replay has caught up. */
  cursor: number | undefined;
  /** The socket's user and role, as of the last check of their access to the session. */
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

  /** Sends a message. Resolves once the operating system has accepted it, or the socket has closed. */
  send(message: IHubSocketMessage): Promise<unknown> {
    return new Promise((resolve) => this.#socket.send(JSON.stringify(message), resolve));
  }

  /**
   * Writes encoded frames without waiting, or closes a socket that has fallen too far behind. Compression is off, so
   * `ws` has no queue of its own, and these frames stay in order with those of `send`.
   */
  push(frames: Buffer): void {
    if (!this.isOpen) return;
    if (this.#socket.bufferedAmount > HUB_LIMITS.socketBacklogBytes) {
      this.end(new HubError('unavailable', 'This socket has fallen too far behind. Replay from your cursor.'));
      return;
    }
    this.#stream.write(frames);
  }

  /** Sends a ping, or terminates the socket if it has not answered the previous one. */
  ping(): void {
    if (this.#hasAnswered) this.#socket.ping();
    else this.#socket.terminate();
    this.#hasAnswered = false;
  }

  /** Sends an error, and closes the socket with a code that says whether to reconnect. */
  end(error: HubError): void {
    if (!this.isOpen) return;
    void this.send({ type: 'error', error: error.toJSON() });
    this.#socket.close(SOCKET_CLOSE_CODES[error.isRetryable ? 'retry' : 'refused'], error.code);
  }
}
