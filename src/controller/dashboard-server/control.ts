// Starts and stops the dashboard's server from another process. It loads none of the server's code.

import { setTimeout as delay } from 'node:timers/promises';
import { HqError, hasErrorCode } from '../../shared/base/errors.ts';
import { closeServer, listen } from '../../shared/http/listen.ts';
import { VERSION } from '../../shared/node/build.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { readRecord } from '../../shared/node/files.ts';
import { startDetached } from '../client/autostart.ts';
import { requirePerson } from '../system/agent-mark.ts';
import { findProcess } from '../system/process-table.ts';
import { dashboardPaths, type IDashboardSettings, type IServerRecord } from './folder.ts';

const POLL_MS = 10;
const STOP_GRACE_MS = 3000;
const START_MS = 10_000;
const IDLE_EXIT_SECONDS = 600;
const MAX_PORTS = 8;

/** What a command asks for. Whatever it leaves out stays as it was. */
export interface IDashboardWishes {
  port?: number | undefined;
  origin?: string | null | undefined;
  listen?: string | undefined;
}

export function findDashboard(env: IEnvironment): IServerRecord | undefined {
  const record = readRecord<IServerRecord>(dashboardPaths(env).server);
  return record && findProcess(record.pid)?.startedAt === record.processStartedAt ? record : undefined;
}

/** Resolves once the server has gone, to whether there was one. */
export async function stopDashboard(env: IEnvironment): Promise<boolean> {
  const record = findDashboard(env);
  if (!record) return false;
  await requirePerson('stop the dashboard', dashboardPaths(env).folder, false);
  const isThere = (): boolean => findProcess(record.pid)?.startedAt === record.processStartedAt;
  process.kill(record.pid, 'SIGTERM');
  for (const deadline = performance.now() + STOP_GRACE_MS; isThere(); await delay(POLL_MS))
    if (performance.now() > deadline) process.kill(record.pid, 'SIGKILL');
  return true;
}

export function settingsFor(env: IEnvironment, { port, origin, listen }: IDashboardWishes): IDashboardSettings {
  const before = findDashboard(env) ??
    readRecord<IDashboardSettings>(dashboardPaths(env).settings) ?? { ports: [], origin: null, listen: null };
  const kept = findDashboard(env) ? before.ports : [];
  return {
    // A proxy sends to the first port, so only a command that names an origin may change that one.
    ports: [
      ...new Set(
        !port ? before.ports : before.origin && origin === undefined ? [...before.ports, port] : [port, ...kept],
      ),
    ].slice(0, MAX_PORTS),
    origin: origin === undefined ? before.origin : origin,
    listen: listen ?? (origin === undefined ? before.listen : null),
  };
}

/** Gives the running server, which it first starts, or starts again if that is needed for these wishes or for this version. */
export async function ensureDashboard(env: IEnvironment, wishes: IDashboardWishes): Promise<IServerRecord> {
  const { ports, origin, listen } = settingsFor(env, wishes);
  const running = findDashboard(env);
  const isAsWished =
    running?.origin === origin &&
    running.listen === listen &&
    (wishes.origin ? running.ports[0] === ports[0] : ports.every((port) => running.ports.includes(port)));
  if (running?.version === VERSION && isAsWished) return running;
  await stopDashboard(env);
  const args = [
    'ui',
    '--foreground',
    '--no-open',
    '--json',
    `--idle-exit=${IDLE_EXIT_SECONDS}`,
    ...(origin ? [`--origin=${origin}`] : ['--no-origin']),
    ...(listen ? [`--listen=${listen}`] : []),
  ];
  const portFlags = wishes.port || ports.length > 1 ? ports.map((port) => `--port=${port}`) : [];
  await startDetached(
    [...args, ...portFlags],
    env,
    'The dashboard did not start. Run "jg-agent-hq ui --foreground" to see why.',
  ).catch((error: unknown): void => {
    if (!hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_OWNED')) throw error;
  });
  // Another command may be starting it at this moment.
  for (const deadline = performance.now() + START_MS; performance.now() < deadline; await delay(POLL_MS)) {
    const started = findDashboard(env);
    if (started) return started;
  }
  throw new HqError('JG_AGENT_HQ_UNAVAILABLE', 'The dashboard is starting in another process, and has not got ready.');
}

/** The error that listening on a loopback port would meet, if any. */
export function tryPort(port: number): Promise<unknown> {
  return listen(port, '127.0.0.1').then(
    (server) => closeServer(server, 0),
    (error: unknown) => error,
  );
}
