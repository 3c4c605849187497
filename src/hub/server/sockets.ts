import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws-unshimmed';
import { ignore } from '../../shared/base/async.ts';
import { parseInput } from '../../shared/base/parse.ts';
import { parseJson } from '../../shared/node/json-lines.ts';
import {
  forbidden,
  HUB_LIMITS,
  HubError,
  notFound,
  SOCKET_PROTOCOL,
  SubscribeSchema,
  TICKET_PROTOCOL_PREFIX,
} from '../contracts/index.ts';
import { type IHub, type ITicket, Peer, Room, readPage, requireActor, takeTicket } from '../core/index.ts';
import { toHubError, validated } from './errors.ts';
import { refuseForeignOrigin } from './guards.ts';
import { addressOf, type INetworkOptions } from './network.ts';

const MAX_MESSAGE_BYTES = 4096;
const SUBSCRIBE_MS = 10_000;
/** How often sockets are pinged, and checked for expired credentials. */
const PING_MS = 20_000;

/** Answers an upgrade request with an HTTP error, and closes the connection. */
function refuse(stream: Duplex, error: HubError): void {
  const body = JSON.stringify({ error });
  const headers = ['Connection: close', 'Content-Type: application/json', `Content-Length: ${Buffer.byteLength(body)}`];
  stream.end([`HTTP/1.1 ${error.status} ${STATUS_CODES[error.status]}`, ...headers, '', body].join('\r\n'), () =>
    stream.destroy(),
  );
}

/**
 * The WebSocket endpoint. It checks a socket's ticket, replays the log to it, and then leaves it to its session's room.
 */
export class Sockets {
  readonly #hub: IHub;
  readonly #network: INetworkOptions;
  readonly #server = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: MAX_MESSAGE_BYTES,
    handleProtocols: () => SOCKET_PROTOCOL,
  });
  readonly #rooms = new Map<string, Room>();
  readonly #pingTimer: NodeJS.Timeout;

  constructor(hub: IHub, network: INetworkOptions) {
    this.#hub = hub;
    this.#network = network;
    this.#pingTimer = setInterval((): void => {
      for (const peer of this.#peers()) peer.ping();
      for (const room of this.#rooms.values()) room.wake(true);
    }, PING_MS).unref();
  }

  async upgrade(request: IncomingMessage, stream: Duplex, head: Buffer): Promise<void> {
    stream.on('error', ignore);
    try {
      const ticket = await this.#admit(request);
      if (this.#peers().filter((peer) => peer.ticket.user_id === ticket.user_id).length >= HUB_LIMITS.socketsPerAccount)
        throw new HubError('rate_limited', `An account may have ${HUB_LIMITS.socketsPerAccount} sockets open.`);
      this.#server.handleUpgrade(request, stream, head, (socket: WebSocket) =>
        this.#accept(socket, new Peer(socket, stream, ticket)),
      );
    } catch (error) {
      refuse(stream, toHubError(error, this.#hub.log));
    }
  }

  close(): void {
    clearInterval(this.#pingTimer);
    this.#server.close();
    for (const peer of this.#peers()) peer.end(new HubError('unavailable', 'The hub is stopping.'));
  }

  #peers(): Peer[] {
    return [...this.#rooms.values()].flatMap(({ peers }) => [...peers]);
  }

  async #admit(request: IncomingMessage): Promise<ITicket> {
    const { db } = this.#hub.store;
    // Other upgrades, such as h2c, get here only on a Node without `shouldUpgradeCallback`, such as Node 20.
    if (request.headers.upgrade?.toLowerCase() !== 'websocket')
      throw new HubError('validation_error', 'This hub speaks HTTP/1.1. Send no Upgrade header.');
    if (request.url !== '/v1/ws') throw notFound('socket. It is at /v1/ws, and takes no query');
    const protocols = (request.headers['sec-websocket-protocol'] ?? '').split(',').map((each) => each.trim());
    const secret = protocols
      .find((each) => each.startsWith(TICKET_PROTOCOL_PREFIX))
      ?.slice(TICKET_PROTOCOL_PREFIX.length);
    const ticket = await takeTicket(db, secret ?? '').catch((error: unknown): never => {
      this.#network.rateLimit.charge(addressOf(request, this.#network.clientIpHeader));
      refuseForeignOrigin(request.headers.origin, this.#network.origins);
      throw error;
    });
    refuseForeignOrigin(request.headers.origin, this.#network.origins);
    if (!protocols.includes(SOCKET_PROTOCOL))
      throw new HubError('validation_error', `Offer the subprotocol ${SOCKET_PROTOCOL} too.`);
    await requireActor(db, ticket.credential_hash);
    return ticket;
  }

  #accept(socket: WebSocket, peer: Peer): void {
    const { session_id } = peer.ticket;
    const room = this.#rooms.get(session_id) ?? new Room(this.#hub, session_id);
    this.#rooms.set(session_id, room);
    room.peers.add(peer);
    const endForMisuse = (): void =>
      peer.end(new HubError('validation_error', 'Send one subscribe message when the socket opens, and nothing else.'));
    const deadline = setTimeout(endForMisuse, SUBSCRIBE_MS);
    socket.once('message', (data: Buffer): void => {
      clearTimeout(deadline);
      socket.on('message', endForMisuse);
      this.#subscribe(peer, room, data).catch((error: unknown) => peer.end(toHubError(error, this.#hub.log)));
    });
    socket.once('close', (): void => {
      clearTimeout(deadline);
      room.peers.delete(peer);
      if (room.peers.size > 0) return;
      room.close();
      this.#rooms.delete(session_id);
    });
  }

  async #subscribe(peer: Peer, room: Room, data: Buffer): Promise<void> {
    const { db } = this.#hub.store;
    const { session_id, after_sequence } = validated(() =>
      parseInput(SubscribeSchema, parseJson(data.toString()), 'message'),
    );
    if (session_id !== peer.ticket.session_id) throw forbidden('The ticket is for another session.');
    for (let after = after_sequence; peer.isOpen; ) {
      const page = await readPage(db, peer.ticket.user_id, session_id, after, HUB_LIMITS.pageEvents);
      await requireActor(db, peer.ticket.credential_hash);
      await peer.send({ type: 'replay', session_id, ...page });
      after = page.cursor;
      if (page.has_more) continue;
      void peer.send({ type: 'subscribed', session_id, cursor: after, content_revision: page.content_revision });
      peer.cursor = after;
      room.wake(true);
      return;
    }
  }
}
