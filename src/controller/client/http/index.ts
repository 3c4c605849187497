// The client over HTTP, published as `jg-agent-hq/http`. It imports nothing from Node, so it also runs in a browser.
/// <reference lib="esnext.disposable" preserve="true" />

import { HqClient } from '../sdk/client.ts';
import { createHttpLink, type IHttpLinkOptions } from './link.ts';

export { HqError } from '../../../shared/base/errors.ts';
export type { HqClient };

/** The options of `connectHttp`. */
export interface IConnectHttpOptions extends IHttpLinkOptions {
  /** Where new threads work, on the controller's machine. Its first allowed root unless set. */
  workspaceRoot?: string | undefined;
}

/**
 * Connects to a controller through its HTTP gateway, and gives the same client as `connect()`. It also runs in a
 * browser.
 *
 * @example
 * const hq = await connectHttp({ url: 'http://127.0.0.1:4100', token });
 * const { text } = await (await hq.threads.create({ provider: 'claude' })).send('Hello').result;
 */
export async function connectHttp({ workspaceRoot, ...options }: IConnectHttpOptions): Promise<HqClient> {
  const link = createHttpLink(options);
  const { allowedRoots } = (await link({ kind: 'status' })).result;
  const root = workspaceRoot ?? allowedRoots[0] ?? '/';
  return new HqClient(link, (path?: string): string =>
    !path ? root : path.startsWith('/') ? path : `${root}/${path}`,
  );
}
