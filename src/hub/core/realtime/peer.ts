import type { Duplex } from 'node:stream';
import { Sender, type WebSocket } from 'ws-unshimmed';
import { ignore } from '../../../shared/base/async.ts';
import type { IHubSocketMessage } from '../../contracts/index.ts';
import { HUB_LIMITS, HubError, SOCKET_CLOSE_CODES } from '../../contracts/index.ts';
import type { IReader } from '../permissions/rules.ts';
import type { ITicket } from './tickets.ts';

const WHOLE_TEXT = { fin: true, opcode: 1, mask: false, readOnly: false, rsv1: false };

/** The message as it goes over the wire. A server's frames are not masked, so one serves every socket. */
export function frame(message: IHubSocketMessage): Buffer {
  return Buffer.concat(Sender.frame(Buffer.from(JSON.stringify(message)), WHOLE_TEXT));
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
    return new Promise((resolve) => this.#socket.send(JSON.stringify(message), resolve));
  }

  /** One write, which never waits. Without compression `ws` queues nothing itself, so this keeps its place among `send`s. */
  push(frames: Buffer): void {
    if (!this.isOpen) return;
    if (this.#socket.bufferedAmount > HUB_LIMITS.socketBacklogBytes) {
      this.end(new HubError('unavailable', 'This socket has fallen too far behind. Replay from your cursor.'));
      return;
    }
    this.#stream.write(frames);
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
    this.#socket.close(SOCKET_CLOSE_CODES[error.isRetryable ? 'retry' : 'refused'], error.code);
  }
}
