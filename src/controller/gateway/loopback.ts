// The gateway that a controller itself serves on 127.0.0.1, for `serve --http` and the request `http-open`.

import { readFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { conflict } from '../../shared/base/errors.ts';
import { closeServer, listen } from '../../shared/http/listen.ts';
import { httpOrigin, isOwnHostAndOrigin } from '../../shared/http/origins.ts';
import { unlessMissing, writePrivateFile } from '../../shared/node/files.ts';
import type { IHqResult, IRequester } from '../contracts/commands.ts';
import { LIMITS } from '../contracts/limits.ts';
import { LOCAL_OPERATOR } from '../contracts/operators.ts';
import { fromConnection } from '../system/request-origin.ts';
import { statePaths } from '../system/state-root.ts';
import { createHqGateway } from './gateway.ts';
import { saveSignInCode } from './one-use-codes.ts';
import { bearsToken, SignIn } from './sign-in.ts';
import { readToken } from './token.ts';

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
  const { httpToken: tokenPath, httpPort, httpCodes } = statePaths(hq.stateRoot);
  const last = Number(unlessMissing(() => readFileSync(httpPort, 'utf8'))) || 0;
  const server = await (wanted === undefined
    ? listen(last, ADDRESS).catch(() => listen(0, ADDRESS))
    : listen(wanted, ADDRESS));
  server.maxConnections = LIMITS.connections + LIMITS.watchers;
  const { port } = server.address() as AddressInfo;
  const origins = [ADDRESS, 'localhost'].map((host) => httpOrigin(host, port));
  const url = origins[0] ?? '';
  try {
    const signIn = new SignIn(tokenPath, httpCodes, port);
    const admits = (request: Request): boolean =>
      request.headers.has('authorization') ? bearsToken(request, readToken(tokenPath)) : signIn.admits(request);
    const gateway = createHqGateway({
      hq,
      origins,
      authenticate: (request) => (admits(request) ? LOCAL_OPERATOR : null),
    });
    const handle = (request: Request): Response | Promise<Response> =>
      new URL(request.url).pathname === '/login' && request.method === 'GET' && isOwnHostAndOrigin(request, origins)
        ? signIn.answerLink(request)
        : gateway(request);
    const listener = getRequestListener(handle, { overrideGlobalObjects: false });
    server.on('request', (request, response) =>
      fromConnection({ socket: request.socket, isHttp: true }, () => listener(request, response)),
    );
    writePrivateFile(httpPort, `${port}\n`);
    return {
      describe(wantedPort: number | undefined): IHqResult<'http-open'> {
        if (wantedPort && wantedPort !== port)
          throw conflict(`The gateway is at ${url} already. Stop the controller to move it.`);
        return { url, link: `${url}/login?code=${saveSignInCode(httpCodes)}`, tokenPath };
      },
      close: (): Promise<void> => closeServer(server, CLOSE_GRACE_MS),
    };
  } catch (error) {
    server.close();
    throw error;
  }
}
