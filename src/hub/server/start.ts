// Starts and stops a hub process.

import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { closeServer, listen } from '../../shared/http/listen.ts';
import { compileEagerly } from '../../shared/node/build.ts';
import type { ILog } from '../../shared/node/log.ts';
import { HUB_LIMITS } from '../contracts/index.ts';
import {
  AppendQueue,
  deleteExpiredRows,
  type IChallenge,
  type IHub,
  type IMailer,
  type IStoreLocation,
  readHubState,
  Store,
  savePublicUrl,
} from '../core/index.ts';
import { connectMail, createSetupLink } from '../features/accounts/index.ts';
import { createApp } from './app.ts';
import { ACCESS_HOOKS, EXPIRING_TABLES } from './features.ts';
import { directOrigins, type INetworkOptions } from './network.ts';
import { RateLimit } from './rate-limit.ts';
import { Sockets } from './sockets.ts';

const CLOSE_GRACE_MS = 2000;
const SWEEP_MS = 10 * 60_000;
/**
 * How long the hub keeps an idle connection. It is longer than clients and proxies keep one, so that the hub never
 * closes one that is about to be used.
 */
const KEEP_ALIVE_MS = 130_000;

export interface IHubOptions {
  location: IStoreLocation;
  host: string;
  port: number;
  /** The origin at which people reach the hub, if that differs from the address that it listens on. */
  publicUrl: string | undefined;
  clientIpHeader: string | undefined;
  requestsPerMinute: number | undefined;
  smtpUrl: string | undefined;
  mailFrom: string | undefined;
  isSignUpOpen: boolean;
  challenge: IChallenge | undefined;
  log: ILog;
}

export interface IRunningHub {
  url: string;
  port: number;
  database: string;
  /** A link that creates the first account. Null once there is an account. */
  setupLink: string | null;
  close(): Promise<void>;
}

/** Opens and migrates the database, and starts serving. If any step fails, it closes what it had opened. */
export async function startHub(options: IHubOptions): Promise<IRunningHub> {
  const { smtpUrl, mailFrom, log } = options;
  compileEagerly();
  const mailerFor = smtpUrl === undefined ? undefined : await connectMail(smtpUrl, mailFrom, log);
  const store = await Store.open(options.location, log);
  let server: Server | undefined;
  try {
    await store.listen();
    await deleteExpiredRows(store, EXPIRING_TABLES);
    const { pepper } = await readHubState(store.db);
    server = await listen(options.port, options.host);
    return await serveOn(server, options, { store, pepper }, mailerFor);
  } catch (error) {
    if (server) await closeServer(server, 0);
    await store.engine.close();
    throw error;
  }
}

async function serveOn(
  server: Server,
  options: IHubOptions,
  { store, pepper }: Pick<IHub, 'store' | 'pepper'>,
  mailerFor: ((hubUrl: string) => IMailer) | undefined,
): Promise<IRunningHub> {
  const { host, publicUrl, clientIpHeader, isSignUpOpen, challenge, log } = options;
  const { port } = server.address() as AddressInfo;
  const origins = publicUrl ? [publicUrl] : directOrigins(host, port);
  const hub: IHub = {
    url: origins[0] ?? '',
    store,
    appends: new AppendQueue(store),
    accessHooks: ACCESS_HOOKS,
    pepper,
    mailer: mailerFor?.(origins[0] ?? ''),
    isSignUpOpen,
    challenge,
    log,
  };
  const stop = new AbortController();
  const rateLimit = new RateLimit(options.requestsPerMinute ?? HUB_LIMITS.requestsPerMinute);
  const network: INetworkOptions = { origins, clientIpHeader, rateLimit, stopping: stop.signal };
  const sockets = new Sockets(hub, network);
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  server.on('request', getRequestListener(createApp(hub, network).fetch as Parameters<typeof getRequestListener>[0]));
  server.on('upgrade', (request, socket, head) => void sockets.upgrade(request, socket, head));
  const sweep = setInterval(
    () =>
      deleteExpiredRows(store, EXPIRING_TABLES).catch((cause: unknown) =>
        log('Expired rows could not be dropped', cause),
      ),
    SWEEP_MS,
  ).unref();
  await savePublicUrl(store.db, hub.url);
  return {
    url: hub.url,
    port,
    database: store.engine.name,
    setupLink: await createSetupLink(store, hub.url),
    async close(): Promise<void> {
      stop.abort();
      clearInterval(sweep);
      sockets.close();
      await closeServer(server, CLOSE_GRACE_MS);
      await store.engine.close();
    },
  };
}
