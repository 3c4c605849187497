import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer, type Server, type Socket } from 'node:net';
import { AwakeTimer, ignore, settlesWithin } from '../../shared/base/async.ts';
import { HqError, invalidRequest, toHqError } from '../../shared/base/errors.ts';
import { requestTooLarge } from '../../shared/base/request-bounds.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { FrameError, jsonLine, readJsonLines } from '../../shared/node/json-lines.ts';
import type { IEventStream } from '../contracts/events/events.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { ISocketRequest, ISocketResponse, ISocketStreamFrame } from '../contracts/socket.ts';
import { fromConnection } from '../system/request-origin.ts';
import { type IRouter, isWatch } from './router.ts';

const MAX_LINE_BYTES = LIMITS.requestBytes + LIMITS.environmentBytes + 256;
/** How long a client may take to send its request, and to take its response. */
const CLIENT_DEADLINE_MS = 35_000;
const LISTEN_BACKLOG = 4096;

function busy(what: string, limit: number): HqError {
  return new HqError('JG_AGENT_HQ_BUSY', `The controller is at its limit of ${limit} ${what}. Try again shortly.`);
}

type IEnvelope = Partial<ISocketRequest> | null;

/** A router that is also told the environment of the request's client, if that sent one. */
export type ILocalRouter = (
  ...args: [...Required<Parameters<IRouter>>, env: IEnvironment | undefined]
) => ReturnType<IRouter>;

function environmentIn(envelope: IEnvelope): IEnvironment | undefined {
  const env: unknown = envelope?.env;
  const isVariable = ([name, value]: [string, unknown]): boolean =>
    typeof value === 'string' && !`${name}${value}`.includes('\0');
  if (env === undefined || (typeof env === 'object' && env !== null && Object.entries(env).every(isVariable)))
    return env as IEnvironment | undefined;
  throw invalidRequest("A client's environment must be an object of strings, with no NUL in any.");
}

async function readEnvelope(lines: AsyncGenerator<unknown, void>): Promise<IEnvelope> {
  try {
    return ((await lines.next()).value ?? null) as IEnvelope;
  } catch (error) {
    if (!(error instanceof FrameError)) throw error;
    throw error.problem === 'too-large' ? requestTooLarge() : invalidRequest(`The request ${error.message}.`);
  }
}

/** Serves the Unix socket. A connection carries one request at a time, and only one unless its client asks to keep it. */
export class SocketServer {
  #server: Server | undefined;
  readonly #runtimeEpoch: string;
  readonly #route: ILocalRouter;
  /** Each open connection, with a promise of its closing. */
  readonly #connections = new Map<Socket, Promise<unknown>>();
  readonly #watchers = new Set<Socket>();
  /** The connections that their clients keep open, and that have no request now. */
  readonly #idle = new Set<Socket>();
  #isDraining = false;

  constructor(runtimeEpoch: string, route: ILocalRouter) {
    this.#runtimeEpoch = runtimeEpoch;
    this.#route = route;
  }

  /** Listens on the socket's path. Call it again to replace a socket that was deleted: open connections carry on. */
  async listen(path: string): Promise<void> {
    // Closing a server deletes its path, so the old one is closed before the new one listens.
    this.#server?.close();
    this.#server = createServer(
      { allowHalfOpen: true },
      (socket: Socket): void => void fromConnection({ socket, isHttp: false }, () => this.#serve(socket)),
    );
    await once(this.#server.listen({ path, backlog: LISTEN_BACKLOG }), 'listening');
    chmodSync(path, 0o600);
    // Running out of descriptors fails one accept, not the server.
    this.#server.on('error', ignore);
  }

  /** Waits, for at most this long, for the present clients to leave. */
  async drain(ms: number): Promise<void> {
    this.#isDraining = true;
    for (const socket of this.#idle) socket.destroy();
    await settlesWithin(Promise.all(this.#connections.values()), ms);
  }

  async close(graceMs: number): Promise<void> {
    this.#server?.close();
    await this.drain(graceMs);
    for (const socket of this.#connections.keys()) socket.destroy();
  }

  async #serve(socket: Socket): Promise<void> {
    const gone = new AbortController();
    const startDeadline = (): AwakeTimer => new AwakeTimer(CLIENT_DEADLINE_MS, () => socket.destroy());
    let deadline = startDeadline();
    const closed = new Promise((resolve) => socket.on('error', ignore).on('close', resolve)).then((): void => {
      deadline.clear();
      this.#connections.delete(socket);
      this.#watchers.delete(socket);
      this.#idle.delete(socket);
      gone.abort();
    });
    this.#connections.set(socket, closed);
    let mayKeep = false;
    // A client that keeps its connections open ends one only when it exits, so its pending request is aborted.
    socket.on('end', () => mayKeep && gone.abort());
    const head = { schemaVersion: 1, runtimeEpoch: this.#runtimeEpoch } as const;
    const lines = readJsonLines(socket.iterator({ destroyOnReturn: false }), MAX_LINE_BYTES);
    try {
      if (this.#connections.size - this.#watchers.size - this.#idle.size > LIMITS.connections)
        throw busy('connections', LIMITS.connections);
      for (;;) {
        const envelope = await readEnvelope(lines);
        if (this.#idle.delete(socket) && !envelope) break;
        deadline.clear();
        mayKeep = envelope?.mayKeep === true;
        let isKept = mayKeep && !isWatch(envelope?.request);
        if (!isKept) await lines.return();
        const { kind, result } = await this.#route(
          this.#accept(socket, envelope, gone),
          gone.signal,
          environmentIn(envelope),
        );
        isKept &&= !this.#isDraining && !socket.destroyed;
        socket.write(
          jsonLine({ ...head, kind, isKept, result: kind === 'subscribe' ? null : result } satisfies ISocketResponse),
        );
        if (kind === 'subscribe') await this.#stream(socket, result, gone.signal);
        if (!isKept) break;
        this.#idle.add(socket);
        deadline = startDeadline();
      }
    } catch (error) {
      socket.write(jsonLine({ ...head, error: toHqError(error).toJSON() } satisfies ISocketResponse));
    }
    await lines.return();
    deadline.clear();
    if (!socket.destroyed) deadline = startDeadline();
    // What the client still sends is read and dropped, or closing would reset the connection and lose our answer.
    socket.end().resume();
  }

  #accept(socket: Socket, envelope: IEnvelope, gone: AbortController): unknown {
    if (envelope?.schemaVersion !== 1)
      throw invalidRequest('The socket takes one line: {schemaVersion: 1, runtimeEpoch, request}.');
    if (envelope.runtimeEpoch !== this.#runtimeEpoch) {
      throw new HqError(
        'JG_AGENT_HQ_RUNTIME_NOT_RUNNING',
        'The controller that this request was meant for has been replaced. Send it again.',
      );
    }
    if (isWatch(envelope.request)) {
      if (this.#watchers.size >= LIMITS.watchers) throw busy('subscriptions and waits', LIMITS.watchers);
      if (!socket.destroyed) this.#watchers.add(socket);
      // On a Unix socket, the end of input is the only sign that a client has left.
      if (socket.readableEnded) gone.abort();
      socket.on('end', () => gone.abort()).resume();
    }
    return envelope.request;
  }

  async #stream(socket: Socket, events: IEventStream, signal: AbortSignal): Promise<void> {
    const send = (frame: ISocketStreamFrame): boolean => {
      // The events of one commit, or of one read of an agent's output, share a write.
      if (socket.writableCorked === 0) {
        socket.cork();
        process.nextTick(() => socket.uncork());
      }
      return socket.write(jsonLine(frame));
    };
    try {
      for await (const event of events) if (!send({ event })) await once(socket, 'drain', { signal });
      send({ isEnd: true });
    } catch (error) {
      send({ error: toHqError(error).toJSON() });
    }
  }
}
