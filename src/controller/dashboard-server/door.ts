// Decides who a request comes from. One that came through a proxy can only be a paired device's. One from this machine is a
// signed-in page's, or a program's with a project's token, and never an agent's.

import type { Socket } from 'node:net';
import { parse, serialize } from 'hono/utils/cookie';
import { HqError } from '../../shared/base/errors.ts';
import { httpOrigin, isAllowedOrigin, isOwnHostAndOrigin } from '../../shared/http/origins.ts';
import { PAGE_KEY_HEADER } from '../contracts/page-key.ts';
import { denied } from '../gateway/replies.ts';
import { SignIn } from '../gateway/sign-in.ts';
import { bearsMark, hasOwnMark, traceProcess } from '../system/agent-mark.ts';
import { peersOfTcpSocket } from '../system/peer.ts';
import type { Devices } from './devices.ts';
import type { IDashboardPaths } from './folder.ts';

/** With this prefix, a browser sends the cookie only over TLS, and no other host can set it. */
const DEVICE_COOKIE = '__Host-jg-agent-hq';
/** The longest that browsers keep a cookie. */
const DEVICE_COOKIE_SECONDS = 400 * 86_400;
const PROXY_HEADERS = ['forwarded', 'x-forwarded-for', 'x-forwarded-host', 'x-forwarded-proto', 'x-real-ip'];

/** One way in: the public origin, or a loopback port. */
export interface IEntrance {
  isRemote: boolean;
  origins: string[];
  /** Null on the public origin. */
  signIn: SignIn | null;
  /** The ID of the paired device, or an empty text for a signed-in page on this machine. Undefined for anyone else. */
  identify(request: Request): string | undefined;
}

export function deviceCookie(value: string): string {
  return serialize(DEVICE_COOKIE, value, {
    httpOnly: true,
    secure: true,
    sameSite: 'Strict',
    path: '/',
    maxAge: DEVICE_COOKIE_SECONDS,
  });
}

export class Door {
  readonly #paths: IDashboardPaths;
  readonly #remote: IEntrance | null;
  readonly #local = new Map<number, IEntrance>();
  readonly #inherited = traceProcess(process.pid);
  readonly #isAgentByConnection = new WeakMap<Socket, boolean>();

  constructor(paths: IDashboardPaths, devices: Devices, origin: string | null) {
    const identify = ({ headers }: Request): string | undefined =>
      devices.identify(
        parse(headers.get('cookie') ?? '', DEVICE_COOKIE)[DEVICE_COOKIE] ?? '',
        headers.get(PAGE_KEY_HEADER) ?? '',
      );
    this.#paths = paths;
    this.#remote = origin === null ? null : { isRemote: true, origins: [origin], signIn: null, identify };
  }

  /** The way by which a request came. It throws for one that names another host or origin, or that had no TLS in front. */
  entranceOf(request: Request, { localPort = 0, remoteAddress = '' }: Socket): IEntrance {
    const { headers } = request;
    const local = this.#localAt(localPort);
    const isLoopback = /^(::ffff:)?127\.|^::1$/.test(remoteAddress);
    const isProxied = this.#remote !== null && PROXY_HEADERS.some((name) => headers.has(name));
    if (isLoopback && !isProxied && isOwnHostAndOrigin(request, local.origins)) return local;
    const [origin] = this.#remote?.origins ?? [];
    const hosts = [headers.get('host'), headers.get('x-forwarded-host')].map((host) =>
      host?.toLowerCase().replace(/:\d+$/, ''),
    );
    if (
      !this.#remote ||
      !origin ||
      !hosts.includes(new URL(origin).hostname) ||
      !isAllowedOrigin(headers.get('origin'), [origin])
    )
      throw denied(
        'This dashboard does not answer that Host or Origin. A proxy has to pass on the Host that "ui --origin" names.',
      );
    if (headers.get('x-forwarded-proto')?.trim().toLowerCase() !== 'https')
      throw denied(
        'This dashboard needs TLS in front. Have the proxy send "X-Forwarded-Proto: https" for a request that came over it.',
      );
    return this.#remote;
  }

  /** The controllers take this server for a person, so it must not pass on what an agent's process asks. */
  refuseAgents(socket: Socket): void {
    const isAgent =
      this.#isAgentByConnection.get(socket) ??
      peersOfTcpSocket(socket, bearsMark)?.some((pid) => hasOwnMark(traceProcess(pid), this.#inherited)) ??
      true;
    this.#isAgentByConnection.set(socket, isAgent);
    if (isAgent)
      throw new HqError(
        'JG_AGENT_HQ_ACCESS_DENIED',
        "This request comes from an agent's process, which cannot use the dashboard.",
        { reason: 'agent-process' },
      );
  }

  #localAt(port: number): IEntrance {
    const known = this.#local.get(port);
    if (known) return known;
    const signIn = new SignIn(this.#paths.token, this.#paths.signInCodes, port);
    const origins = ['127.0.0.1', 'localhost'].map((host) => httpOrigin(host, port));
    const entrance: IEntrance = {
      isRemote: false,
      origins,
      signIn,
      identify: (request) => (signIn.admits(request) ? '' : undefined),
    };
    this.#local.set(port, entrance);
    return entrance;
  }
}
