// How the hub is reached: its own origins, and the addresses of its clients.

import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { hostname, networkInterfaces } from 'node:os';
import { httpOrigin } from '../../shared/http/origins.ts';
import type { RateLimit } from './rate-limit.ts';

/** The settings that the HTTP application and the WebSocket endpoint share. */
export interface INetworkOptions {
  /** The origins whose pages may call the hub. The first is its public URL. */
  origins: readonly string[];
  clientIpHeader: string | undefined;
  rateLimit: RateLimit;
  /** Aborts when the hub stops. */
  stopping: AbortSignal;
}

/** Every origin by which a browser can reach the address that the hub listens on. */
export function directOrigins(host: string, port: number): string[] {
  const loopback = ['127.0.0.1', 'localhost', '::1'];
  const own = (): string[] =>
    Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => address));
  const hosts = ['0.0.0.0', '::'].includes(host)
    ? [...loopback, hostname(), ...own()]
    : [host, ...(loopback.includes(host) ? loopback : [])];
  return hosts.map((each) => httpOrigin(each, port));
}

/**
 * A client's IP address. A header is trusted only if the operator named it, and then only its last entry, the proxy's.
 */
export function addressOf({ headers, socket }: IncomingMessage, trustedHeader: string | undefined): string {
  const claimed = trustedHeader ? (String(headers[trustedHeader.toLowerCase()]).split(',').at(-1)?.trim() ?? '') : '';
  return isIP(claimed) ? claimed : (socket.remoteAddress ?? '');
}
