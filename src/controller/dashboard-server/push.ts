// Tells paired devices what is new, by Web Push. A message is encrypted for its device, so the push service cannot read it.

import { awakeTimeout, Lanes } from '../../shared/base/async.ts';
import { HqError } from '../../shared/base/errors.ts';
import { delay } from '../../shared/base/retry.ts';
import { readRecord, writePrivateFile } from '../../shared/node/files.ts';
import type { ProjectsWatch } from '../client/projects/index.ts';
import { InboxNews, noticesOf } from '../contracts/inbox/notices.ts';
import type { IPushNotice } from '../contracts/inbox/page.ts';
import type { Devices, IPushRecord } from './devices.ts';

const TIMEOUT_MS = 15_000;
/** How long a push service keeps a message for a device that is offline. */
const TTL_SECONDS = 12 * 3600;
/** The pauses before a message is tried again. A repeat has the same tag, so a device shows it once. */
const RETRY_MS = [2000, 20_000, 120_000];

type IKeys = Record<'publicKey' | 'privateKey', string>;

export interface IPushServices {
  devices: Devices;
  keysPath: string;
  origin: string;
  stopped: AbortSignal;
}

export class Pusher {
  readonly #services: IPushServices;
  readonly #queues = new Lanes();

  constructor(services: IPushServices) {
    this.#services = services;
  }

  /** The key pair by which push services know this server. A device's subscription is tied to it. */
  async keys(): Promise<IKeys> {
    const { generateVAPIDKeys } = await import('web-push');
    const saved = readRecord<IKeys>(this.#services.keysPath);
    const keys = saved ?? generateVAPIDKeys();
    if (!saved) writePrivateFile(this.#services.keysPath, JSON.stringify(keys), { isDurable: true });
    return keys;
  }

  /** Pushes whatever is new from now on. Every project must have been read once. */
  follow(projects: ProjectsWatch): void {
    const { devices } = this.#services;
    const news = new InboxNews();
    for (const { inbox } of projects.all) news.take(inbox);
    projects.onChange((): void => {
      for (const { project, inbox } of projects.all) {
        const { items, ended } = news.take(inbox);
        for (const { id, push } of items.length + ended.length > 0 ? devices.list() : [])
          for (const notice of push ? noticesOf(project, items, push.tellsEndings ? ended : [], push.showsDetail) : [])
            void this.#queues.run(id, () => this.#deliver(id, notice, RETRY_MS));
      }
    });
  }

  /** Sends one notice, once. It throws if the push service does not take it. */
  async test(deviceId: string): Promise<void> {
    const notice = { title: 'Agent HQ', body: 'Notices reach this device.', link: '#/devices', tag: 'test' };
    const problem = await this.#deliver(deviceId, notice, []);
    if (problem) throw new HqError('JG_AGENT_HQ_ACTION_CONFLICT', problem);
  }

  /** Resolves to why the notice was not taken, or to null. It never rejects. */
  async #deliver(deviceId: string, notice: IPushNotice, pauses: number[]): Promise<string | null> {
    const { devices, stopped } = this.#services;
    const push = devices.pushOf(deviceId);
    if (!push || stopped.aborted) return 'This device gets no notices.';
    const status = await this.#post(push, notice).catch(() => 0);
    const [pause, ...later] = pauses;
    if ((status === 0 || status === 429 || status >= 500) && pause !== undefined) {
      await delay(pause, stopped);
      return this.#deliver(deviceId, notice, later);
    }
    const isTaken = status >= 200 && status < 300;
    const problem = isTaken
      ? null
      : status === 0
        ? 'The push service could not be reached.'
        : `The push service answered ${status}.`;
    const current = devices.pushOf(deviceId);
    // With 404 or 410, the service says that the browser has given up this subscription.
    if (current?.endpoint === push.endpoint && current.problem !== problem)
      devices.setPush(deviceId, status === 404 || status === 410 ? null : { ...current, problem });
    return problem;
  }

  async #post(push: IPushRecord, notice: IPushNotice): Promise<number> {
    const { generateRequestDetails } = await import('web-push');
    const vapidDetails = { subject: this.#services.origin, ...(await this.keys()) };
    const details = generateRequestDetails(push, JSON.stringify(notice), {
      vapidDetails,
      TTL: TTL_SECONDS,
      urgency: 'high',
    });
    const headers = Object.entries(details.headers).map(([name, value]): [string, string] => [name, String(value)]);
    const response = await fetch(details.endpoint, {
      method: 'POST',
      headers,
      body: details.body,
      redirect: 'manual',
      signal: awakeTimeout(TIMEOUT_MS),
    });
    await response.body?.cancel();
    return response.status;
  }
}
