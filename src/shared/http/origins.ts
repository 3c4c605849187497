// Checks that keep other websites from using a server through a visitor's browser.

/**
 * Whether an `Origin` header is absent or one of `origins`. Programs send no such header, while a browser sends one
 * with every request that could change something.
 */
export function isAllowedOrigin(origin: string | null | undefined, origins: readonly string[]): boolean {
  return origin === null || origin === undefined || origins.includes(origin);
}

/** Whether a request's `Host` and `Origin` are both the server's own. The first check stops DNS rebinding. */
export function isOwnHostAndOrigin({ headers, url }: Request, origins: readonly string[]): boolean {
  const host = (headers.get('host') ?? new URL(url).host).toLowerCase();
  return origins.some((each) => new URL(each).host === host) && isAllowedOrigin(headers.get('origin'), origins);
}

/** The origin of a plain HTTP server, given a host name or an IPv4 or IPv6 address. */
export function httpOrigin(host: string, port: number): string {
  return new URL(`http://${host.includes(':') ? `[${host}]` : host}:${port}`).origin;
}
