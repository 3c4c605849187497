// Serves the controller's tools to Codex as MCP over loopback HTTP, which needs no child process. Unlike dynamic tools,
// such a server can be given to a resumed or adopted thread, and reaches every subagent.

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, Server, ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { ignore } from '../../../shared/base/async.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { McpMessageSchema, type SessionToolServer } from '../mcp-tools.ts';

export const LOOPBACK = '127.0.0.1';

/** Where one session reaches its tools. The credential is only ever in memory, ours and Codex's. */
export interface IToolAddress {
  url: string;
  authorization: string;
  revoke(): void;
}

/** The environment with loopback exempt from its proxy. Codex would otherwise send our tools' calls to that proxy. */
export function withoutLoopbackProxy(env: IEnvironment): IEnvironment {
  if (!(env.HTTP_PROXY || env.http_proxy || env.ALL_PROXY || env.all_proxy)) return env;
  const exempt = (list: string = ''): string =>
    list.split(',').some((entry) => ['*', LOOPBACK].includes(entry.trim())) ? list : `${list}${list && ','}${LOOPBACK}`;
  return { ...env, NO_PROXY: exempt(env.NO_PROXY ?? env.no_proxy), no_proxy: exempt(env.no_proxy ?? env.NO_PROXY) };
}

/** One HTTP server for all of a provider's sessions, which starts when the first needs it. */
export class ToolEndpoint {
  /** Each session's MCP server, by its `Authorization` header. */
  readonly #sessions = new Map<string, SessionToolServer>();
  #listening: Promise<Server> | undefined;

  async add(session: SessionToolServer): Promise<IToolAddress> {
    this.#listening ??= this.#listen().catch((error: unknown): never => {
      this.#listening = undefined;
      throw error;
    });
    const { port } = (await this.#listening).address() as AddressInfo;
    const authorization = `Bearer ${randomBytes(32).toString('base64url')}`;
    this.#sessions.set(authorization, session);
    return {
      url: `http://${LOOPBACK}:${port}/mcp`,
      authorization,
      revoke: () => void this.#sessions.delete(authorization),
    };
  }

  async close(): Promise<void> {
    const server = await this.#listening?.catch(ignore);
    server?.close().closeAllConnections();
  }

  async #listen(): Promise<Server> {
    const { createServer } = await import('node:http');
    const server = createServer((request: IncomingMessage, response: ServerResponse): void => {
      this.#answer(request, response).catch(() => response.writeHead(400).end());
    });
    // Closing an idle connection could race with Codex's next call on it, which would then fail.
    server.keepAliveTimeout = 0;
    await once(server.listen(0, LOOPBACK), 'listening');
    return server.on('error', ignore);
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = (status: number): void => void response.writeHead(status, { connection: 'close' }).end();
    const session = this.#sessions.get(request.headers.authorization ?? '');
    if (!session) return refuse(403);
    if (request.method !== 'POST') return refuse(405);
    if (!(Number(request.headers['content-length']) <= LIMITS.requestBytes)) return refuse(413);
    // Codex drops the connection of a call that it no longer waits for.
    const canceling = new AbortController();
    response.on('close', () => response.writableEnded || canceling.abort());
    const message = McpMessageSchema.parse(await json(request));
    if (message.id === undefined) return void response.writeHead(202).end();
    const body = JSON.stringify(await session.answer(message, canceling.signal));
    response.writeHead(200, { 'content-type': 'application/json' }).end(body);
  }
}
