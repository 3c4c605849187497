import { existsSync, rmSync } from 'node:fs';
import type { Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { deferred, onAbort } from '../../shared/base/async.ts';
import { HqError } from '../../shared/base/errors.ts';
import { closeServer, listen } from '../../shared/http/listen.ts';
import { VERSION } from '../../shared/node/build.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { ensurePrivateDirectory, writePrivateFile } from '../../shared/node/files.ts';
import { tryKernelLock } from '../../shared/node/kernel-lock.ts';
import { watchDirectory } from '../../shared/node/watch.ts';
import { ProjectsWatch } from '../client/projects/index.ts';
import { LIMITS } from '../contracts/limits.ts';
import { findProcess } from '../system/process-table.ts';
import { Devices } from './devices.ts';
import { Door } from './door.ts';
import { dashboardPaths, type IDashboardSettings, type IServerRecord } from './folder.ts';
import { OpenAnswers } from './open-answers.ts';
import { Pusher } from './push.ts';
import { createRoutes } from './routes.ts';

const LOOPBACK = '127.0.0.1';
const CLOSE_GRACE_MS = 250;
/** The system may refuse to watch a folder, so revocations and the folder itself are looked at this often too. */
const CHECK_MS = 2000;

export interface IServeDashboardOptions {
  env: IEnvironment;
  settings: IDashboardSettings;
  /** Whether any free port will do when the first of `ports` is taken. */
  mayMove: boolean;
  /** It stops after this long with no page and no program. With an origin it never does, since a phone cannot start it. */
  idleExitMs: number | undefined;
  signal: AbortSignal;
  onReady(record: IServerRecord): void;
}

async function listenOnAll(
  { ports: [first = 0, ...others], listen: address }: IDashboardSettings,
  mayMove: boolean,
): Promise<Server[]> {
  const isWildcard = address === '0.0.0.0' || address === '::';
  const own = isWildcard ? address : LOOPBACK;
  const main = await listen(first, own).catch((error: unknown) => (mayMove ? listen(0, own) : Promise.reject(error)));
  const { port } = main.address() as AddressInfo;
  const servers = [main];
  try {
    if (address && !isWildcard && address !== LOOPBACK) servers.push(await listen(port, address));
  } catch (error) {
    main.close();
    throw error;
  }
  const earlier = await Promise.all(others.map((each) => listen(each, LOOPBACK).catch(() => [])));
  return [...servers, ...earlier.flat()];
}

async function untilRead(projects: ProjectsWatch): Promise<void> {
  const read = deferred();
  const stop = projects.onChange(() => void (projects.isComplete && read.resolve()));
  if (!projects.isComplete) await read.promise;
  stop();
}

/** Serves the dashboard until `signal` aborts, it has been idle, or its folder is deleted. */
export async function serveDashboard({
  env,
  settings,
  mayMove,
  idleExitMs,
  signal,
  onReady,
}: IServeDashboardOptions): Promise<void> {
  const paths = dashboardPaths(env);
  ensurePrivateDirectory(paths.devices);
  const release = await tryKernelLock(paths.lock);
  if (!release)
    throw new HqError(
      'JG_AGENT_HQ_RUNTIME_OWNED',
      'The dashboard is running already. "jg-agent-hq ui --stop" stops it.',
    );
  const stop = new AbortController();
  const stopped = deferred();
  let servers: Server[] = [];
  onAbort(signal, () => stop.abort());
  onAbort(stop.signal, stopped.resolve);
  try {
    const { origin } = settings;
    const devices = new Devices(paths);
    const projects = new ProjectsWatch(env, stop.signal);
    const pusher =
      origin === null ? null : new Pusher({ devices, keysPath: paths.pushKeys, origin, stopped: stop.signal });
    const answers = new OpenAnswers();
    const app = createRoutes({ env, origin, projects, devices, pusher }, new Door(paths, devices, origin), answers);
    await Promise.race([untilRead(projects), stopped.promise]);
    pusher?.follow(projects);
    servers = await listenOnAll(settings, mayMove);
    for (const server of servers) {
      server.maxConnections = LIMITS.connections + LIMITS.watchers;
      server.on('request', getRequestListener(app.fetch, { overrideGlobalObjects: false }));
    }
    const ports = [...new Set(servers.map((server) => (server.address() as AddressInfo).port))];
    const record = {
      ...settings,
      ports,
      pid: process.pid,
      processStartedAt: findProcess(process.pid)?.startedAt ?? 0,
      version: VERSION,
    };
    writePrivateFile(paths.settings, JSON.stringify({ ...settings, ports: ports.slice(0, 1) }));
    writePrivateFile(paths.server, JSON.stringify(record));
    const check = (): void => {
      if (!existsSync(paths.server) || (origin === null && answers.idleMs > (idleExitMs ?? Number.POSITIVE_INFINITY)))
        stop.abort();
      else answers.recheck();
    };
    const timer = setInterval(check, CHECK_MS);
    onAbort(stop.signal, () => clearInterval(timer));
    onAbort(stop.signal, watchDirectory(paths.folder, check));
    onAbort(
      stop.signal,
      watchDirectory(paths.devices, () => answers.noteDevicesChanged()),
    );
    onReady(record);
    await stopped.promise;
  } finally {
    stop.abort();
    await Promise.all(servers.map((server) => closeServer(server, CLOSE_GRACE_MS)));
    rmSync(paths.server, { force: true });
    release();
  }
}
