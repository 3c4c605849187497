import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { hostname, networkInterfaces } from 'node:os';
import { httpOrigin } from '../../shared/http/origins.ts';
import type { RateLimit } from './rate-limit.ts';

/** How the hub meets the network. */
export interface INetworkOptions {
  /** Those whose pages may call it, its own first. */
  origins: readonly string[];
  clientIpHeader: string | undefined;
  rateLimit: RateLimit;
  /** Aborts when it stops. */
  stopping: AbortSignal;
}

export function directOrigins(host: string, port: number): string[] {
  const loopback = ['127.0.0.1', 'localhost', '::1'];
  const own = (): string[] =>
    Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => address));
  const hosts = ['0.0.0.0', '::'].includes(host)
    ? [...loopback, hostname(), ...own()]
    : [host, ...(loopback.includes(host) ? loopback : [])];
  return hosts.map((each) => httpOrigin(each, port));
}

/** A header counts only where the operator has named it, and of a list only the end, which the proxy wrote. */
export function addressOf({ headers, socket }: IncomingMessage, trustedHeader: string | undefined): string {
  const claimed = trustedHeader ? (String(headers[trustedHeader.toLowerCase()]).split(',').at(-1)?.trim() ?? '') : '';
  return isIP(claimed) ? claimed : (socket.remoteAddress ?? '');
}
