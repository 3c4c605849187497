// What a signed-in page may ask of the dashboard's server itself: about projects, devices and notices.

import { homedir } from 'node:os';
import { encode } from 'uqr';
import { z } from 'zod';
import { conflict, HqError } from '../../shared/base/errors.ts';
import { parseInput } from '../../shared/base/parse.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import {
  addProject,
  type ProjectsWatch,
  processStateOf,
  removeProject,
  startProject,
  wakeToRead,
} from '../client/projects/index.ts';
import type { IPageCalls } from '../contracts/inbox/page.ts';
import type { IProject } from '../contracts/inbox/projects.ts';
import { denied } from '../gateway/replies.ts';
import type { Devices } from './devices.ts';
import type { Pusher } from './push.ts';

export interface IDashboardServices {
  env: IEnvironment;
  origin: string | null;
  projects: ProjectsWatch;
  devices: Devices;
  /** Null without an origin. */
  pusher: Pusher | null;
}

type ICallName = Exclude<keyof IPageCalls, 'pair'>;
/** `deviceId` is empty for a page on this machine. */
type ICall<Name extends ICallName> = (
  services: IDashboardServices,
  body: unknown,
  deviceId: string,
) => Promise<IPageCalls[Name][1]>;

const IdSchema = z.object({ id: z.string().max(64), isBrief: z.boolean().optional() });
const PushSchema = z.object({
  push: z
    .object({
      endpoint: z.url({ protocol: /^https$/ }).max(4096),
      keys: z.object({ p256dh: z.string().regex(/^[\w-]{87}=?$/), auth: z.string().regex(/^[\w-]{22}(==)?$/) }),
      tellsEndings: z.boolean(),
      showsDetail: z.boolean(),
    })
    .nullable(),
});

export function requireProject({ projects }: IDashboardServices, id: string): IProject {
  if (!projects.find(id)) projects.reload();
  const project = projects.find(id);
  if (project) return project;
  throw new HqError('JG_AGENT_HQ_NOT_FOUND', 'That project is no longer in the list.');
}

function requirePusher({ pusher }: IDashboardServices, deviceId: string): Pusher {
  if (pusher && deviceId) return pusher;
  throw conflict('Only a paired device gets notices this way.');
}

export const PAGE_CALLS: { [Name in ICallName]: ICall<Name> } = {
  'project-add': async ({ env, projects }, body) => {
    const { directory } = parseInput(z.object({ directory: z.string().trim().min(1).max(4096) }), body, 'request');
    const project = await addProject(env, directory, env.HOME || homedir());
    projects.reload();
    return project;
  },
  'project-remove': async (services, body) => {
    removeProject(services.env, requireProject(services, parseInput(IdSchema, body, 'request').id));
    return {};
  },
  'project-start': async (services, body) => {
    const { id, isBrief } = parseInput(IdSchema, body, 'request');
    const project = requireProject(services, id);
    if (isBrief) await wakeToRead(project, services.env);
    else if (processStateOf(project) === 'stopped') await startProject(project, services.env);
    return {};
  },
  devices: async ({ devices, pusher }, _body, deviceId) => ({
    data: devices.list(),
    pushKey: pusher && deviceId ? (await pusher.keys()).publicKey : '',
  }),
  'device-pairing': async ({ devices, origin }, _body, deviceId) => {
    if (deviceId) throw denied('Pair another device from the computer that the agents run on.');
    if (!origin) throw conflict('The dashboard has no public address yet.');
    const pairing = devices.newPairing(origin);
    return { ...pairing, qr: encode(pairing.link, { border: 3 }).data };
  },
  'device-revoke': async ({ devices }, body) => {
    devices.revoke(parseInput(IdSchema, body, 'request').id);
    return {};
  },
  'push-set': async (services, body, deviceId) => {
    requirePusher(services, deviceId);
    const { push } = parseInput(PushSchema, body, 'subscription');
    services.devices.setPush(deviceId, push && { ...push, problem: null });
    return {};
  },
  'push-test': async (services, _body, deviceId) => {
    await requirePusher(services, deviceId).test(deviceId);
    return {};
  },
};
