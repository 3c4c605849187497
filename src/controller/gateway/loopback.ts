// The gateway that a controller itself serves on 127.0.0.1, for `jg-agent-hq ui`.

import { readFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { conflict } from '../../shared/base/errors.ts';
import { closeServer, listen } from '../../shared/http/listen.ts';
import { httpOrigin, isOwnHostAndOrigin } from '../../shared/http/origins.ts';
import { unlessMissing, writePrivateFile } from '../../shared/node/files.ts';
import { LOCAL_OPERATOR } from '../client/sdk/channel.ts';
import type { IHqResult, IRequester } from '../contracts/commands.ts';
import { LIMITS } from '../contracts/limits.ts';
import { PAGE_KEY_FRAGMENT } from '../contracts/page-key.ts';
import { fromConnection } from '../system/request-origin.ts';
import { statePaths } from '../system/state-root.ts';
import { createHqGateway, SECURITY_HEADERS } from './gateway.ts';
import { SignIn } from './sign-in.ts';

const ADDRESS = '127.0.0.1';
const CLOSE_GRACE_MS = 250;

export interface ILoopbackGateway {
  /** Returns the gateway's URL, with a new one-use sign-in link. Throws if it is not on the wanted port. */
  describe(wantedPort: number | undefined): IHqResult<'http-open'>;
  close(): Promise<void>;
}

/**
 * Starts the gateway. Without a wanted port it tries the last one used, so that a page that is still open reconnects.
 */
export async function openLoopbackGateway(
  hq: { request: IRequester; stateRoot: string },
  wanted: number | undefined,
): Promise<ILoopbackGateway> {
  const { httpToken: tokenPath, httpPort } = statePaths(hq.stateRoot);
  const last = Number(unlessMissing(() => readFileSync(httpPort, 'utf8'))) || 0;
  const server = await (wanted === undefined
    ? listen(last, ADDRESS).catch(() => listen(0, ADDRESS))
    : listen(wanted, ADDRESS));
  server.maxConnections = LIMITS.connections + LIMITS.watchers;
  const { port } = server.address() as AddressInfo;
  const origins = [ADDRESS, 'localhost'].map((host) => httpOrigin(host, port));
  const url = origins[0] ?? '';
  try {
    const signIn = new SignIn(tokenPath, port);
    const gateway = createHqGateway({
      hq,
      origins,
      authenticate: (request) => (signIn.admits(request) ? LOCAL_OPERATOR : null),
    });
    const handle = (request: Request): Response | Promise<Response> => {
      const { pathname, searchParams } = new URL(request.url);
      if (pathname !== '/login' || request.method !== 'GET' || !isOwnHostAndOrigin(request, origins))
        return gateway(request);
      const session = signIn.redeem(searchParams.get('code') ?? '');
      const given = session && { location: `/${PAGE_KEY_FRAGMENT}${session.pageKey}`, 'set-cookie': session.cookie };
      if (given || signIn.validCookie(request.headers))
        return new Response(null, {
          status: 303,
          headers: { ...SECURITY_HEADERS, location: '/', ...given },
        });
      const advice = 'This link has been used, or has expired. Run "jg-agent-hq ui" for a new one.\n';
      return new Response(advice, { status: 401, headers: { ...SECURITY_HEADERS, 'content-type': 'text/plain' } });
    };
    const listener = getRequestListener(handle, { overrideGlobalObjects: false });
    server.on('request', (request, response) =>
      fromConnection({ socket: request.socket, isHttp: true }, () => listener(request, response)),
    );
    writePrivateFile(httpPort, `${port}\n`);
    return {
      describe(wantedPort: number | undefined): IHqResult<'http-open'> {
        if (wantedPort && wantedPort !== port)
          throw conflict(`The gateway is at ${url} already. Stop the controller to move it.`);
        return { url, link: `${url}/login?code=${signIn.newCode()}`, tokenPath };
      },
      close: (): Promise<void> => closeServer(server, CLOSE_GRACE_MS),
    };
  } catch (error) {
    server.close();
    throw error;
  }
}
