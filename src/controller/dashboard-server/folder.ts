// The files of the dashboard's server.

import { join } from 'node:path';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { stateHome } from '../client/location.ts';

export type IDashboardPaths = Record<
  'folder' | 'settings' | 'server' | 'lock' | 'token' | 'signInCodes' | 'pairingCodes' | 'devices' | 'pushKeys',
  string
>;

export function dashboardPaths(env: IEnvironment): IDashboardPaths {
  const folder = join(stateHome(env), 'dashboard');
  return {
    folder,
    settings: join(folder, 'settings.json'),
    server: join(folder, 'server.json'),
    lock: join(folder, 'server.lock'),
    token: join(folder, 'pages.token'),
    signInCodes: join(folder, 'sign-in-codes'),
    pairingCodes: join(folder, 'pairing-codes'),
    devices: join(folder, 'devices'),
    pushKeys: join(folder, 'push-keys.json'),
  };
}

/** Where the server listens. It is kept from one run to the next. */
export interface IDashboardSettings {
  /** The first is its own. The others were named by earlier commands, whose callers may still use them. */
  ports: number[];
  /** Where a proxy or a tunnel offers it over TLS. */
  origin: string | null;
  /** An address besides the loopback one, for a proxy on another host. */
  listen: string | null;
}

/** The content of `server.json`, which is there while the server runs. */
export interface IServerRecord extends IDashboardSettings {
  pid: number;
  processStartedAt: number;
  version: string;
}
