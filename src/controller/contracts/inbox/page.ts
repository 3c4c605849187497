// What the dashboard's page and its server say to each other, besides a controller's own requests. It is private to the two.

import type { IHqEvent } from '../events/events.ts';
import type { IInboxSubject } from './inbox.ts';
import type { IProject, IProjectInbox } from './projects.ts';

export interface IProjectView extends IProjectInbox {
  /** Where the project's `api/` is, from the page's own address. */
  path: string;
}

export interface ISite {
  /** False for the gateway of a single controller, which has no other projects and no devices. */
  isShared: boolean;
  /** Where phones reach it. Null if they do not. */
  origin: string | null;
  /** The paired device that the page is on. Null on the controller's own machine. */
  deviceId: string | null;
}

/** One event of the page's stream. `projects` names them all, and carries those that have changed. */
export type IPageFrame =
  | { type: 'projects'; site: ISite; ids: string[]; changed: IProjectView[] }
  | { type: 'devices' }
  | { type: 'event'; projectId: string; event: IHqEvent };

export interface IPushChoices {
  /** Whether the device is also told of work that has ended well. */
  tellsEndings: boolean;
  /** Whether a notice quotes the command or the error. */
  showsDetail: boolean;
}

export interface IDevice {
  id: string;
  name: string;
  pairedAt: number;
  lastSeenAt: number;
  /** Null unless it gets notices. `problem` says why the latest one was not taken. */
  push: (IPushChoices & { problem: string | null }) | null;
}

export interface IPushAddress {
  endpoint: string;
  keys: { p256dh: string; auth: string };
}

/** What a push message holds. `link` is a route of the page. */
export interface IPushNotice {
  title: string;
  body: string;
  link: string;
  tag: string;
}

export interface IPairing {
  link: string;
  code: string;
}

/** The calls under `api/page/`, each with its body and its result. */
export interface IPageCalls {
  pair: [{ code: string; name: string }, { pageKey: string }];
  'project-add': [{ directory: string }, IProject];
  'project-remove': [{ id: string }, object];
  /** With `isBrief`, only for as long as it is being read, and not if that would set its jobs going. */
  'project-start': [{ id: string; isBrief?: boolean | undefined }, object];
  devices: [object, { data: IDevice[]; pushKey: string }];
  'device-pairing': [object, IPairing & { qr: boolean[][] }];
  'device-revoke': [{ id: string }, object];
  'push-set': [{ push: (IPushAddress & IPushChoices) | null }, object];
  'push-test': [object, object];
}

/** How a pairing link hands over its code: in the fragment, which neither a proxy's log nor a link's preview gets. */
export const PAIRING_FRAGMENT = '#pair=';

/** The `reason` of the error that a device gets when it is not paired, or no longer. */
export const NOT_PAIRED = 'not-paired';

const PLACES = { thread: 'thread', job: 'jobs', batch: 'batch', task: 'tasks', plan: 'plans', session: 'session' };

/** The parts of the page's route for something in a project. */
export function routeOf(projectId: string, { type, id }: IInboxSubject): string[] {
  return ['p', projectId, PLACES[type], ...(type === 'session' ? id.split('/') : [id])];
}
