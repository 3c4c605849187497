import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { hostname, networkInterfaces } from 'node:os';
import { getRequestListener } from '@hono/node-server';
import { closeServer, listen } from '../../shared/http/listen.ts';
import { compileEagerly } from '../../shared/node/build.ts';
import type { ILog } from '../../shared/node/log.ts';
import { HUB_LIMITS } from '../contracts/limits.ts';
import type { IHub } from '../core/call.ts';
import { WHOLE_HUB } from '../core/database/engine.ts';
import { type IStoreLocation, type IWrite, Store } from '../core/database/store.ts';
import { stamp } from '../core/database/tables.ts';
import { AppendQueue } from '../core/log/append-queue.ts';
import type { IChallenge } from '../features/accounts/challenge.ts';
import { createLink } from '../features/accounts/links.ts';
import { connectMail, type IMailer } from '../features/accounts/mail.ts';
import { hasUsers } from '../features/accounts/users.ts';
import { createApp, type IEdge } from './app.ts';
import { RateLimit } from './rate-limit.ts';
import { Sockets } from './sockets.ts';

const CLOSE_GRACE_MS = 2000;
const SWEEP_MS = 10 * 60_000;
/** Longer than a client or a proxy keeps an idle connection, so that they are the ones to close it. */
const KEEP_ALIVE_MS = 130_000;
const EXPIRING = [
  'devices',
  'device_grants',
  'account_links',
  'email_codes',
  'rate_counters',
  'invitations',
  'tickets',
] as const;

export interface IHubOptions {
  location: IStoreLocation;
  host: string;
  port: number;
  /** An origin. */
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
  /** Makes the first account. Null once there is one. */
  setupLink: string | null;
  close(): Promise<void>;
}

/** Every way to spell the address that it listens on. */
function directOrigins(host: string, port: number): string[] {
  const loopback = ['127.0.0.1', 'localhost', '::1'];
  const own = (): string[] =>
    Object.values(networkInterfaces()).flatMap((all = []) => all.map(({ address }) => address));
  const hosts = ['0.0.0.0', '::'].includes(host)
    ? [...loopback, hostname(), ...own()]
    : [host, ...(loopback.includes(host) ? loopback : [])];
  return hosts.map((each) => new URL(`http://${each.includes(':') ? `[${each}]` : each}:${port}`).origin);
}

function dropExpired(store: Store): Promise<void> {
  return store.write(WHOLE_HUB, async ({ db }: IWrite): Promise<void> => {
    for (const table of EXPIRING) await db.deleteFrom(table).where('expires_at', '<=', stamp()).execute();
  });
}

export async function startHub(options: IHubOptions): Promise<IRunningHub> {
  const { smtpUrl, mailFrom, log } = options;
  compileEagerly();
  const mailerFor = smtpUrl === undefined ? undefined : connectMail(smtpUrl, mailFrom, log);
  const store = await Store.open(options.location, log);
  let server: Server | undefined;
  try {
    await store.listen();
    await dropExpired(store);
    const { pepper } = await store.db.selectFrom('hub_state').select('pepper').executeTakeFirstOrThrow();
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
    pepper,
    mailer: mailerFor?.(origins[0] ?? ''),
    isSignUpOpen,
    challenge,
    log,
  };
  const stop = new AbortController();
  const rateLimit = new RateLimit(options.requestsPerMinute ?? HUB_LIMITS.requestsPerMinute);
  const edge: IEdge = { origins, clientIpHeader, rateLimit, stopping: stop.signal };
  const sockets = new Sockets(hub, edge);
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  server.on('request', getRequestListener(createApp(hub, edge).fetch as Parameters<typeof getRequestListener>[0]));
  server.on('upgrade', (request, socket, head) => void sockets.upgrade(request, socket, head));
  const sweep = setInterval(
    () => dropExpired(store).catch((cause: unknown) => log('Expired rows could not be dropped', cause)),
    SWEEP_MS,
  ).unref();
  await store.db.updateTable('hub_state').set({ public_url: hub.url }).execute();
  return {
    url: hub.url,
    port,
    database: store.engine.name,
    setupLink: await store.write(WHOLE_HUB, async ({ db }: IWrite) =>
      (await hasUsers(db)) ? null : createLink(db, hub.url, null),
    ),
    async close(): Promise<void> {
      stop.abort();
      clearInterval(sweep);
      sockets.close();
      await closeServer(server, CLOSE_GRACE_MS);
      await store.engine.close();
    },
  };
}
