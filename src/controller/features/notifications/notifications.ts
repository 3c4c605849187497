import { sha256 } from '../../../shared/node/hash.ts';
import { BackgroundLoop, type ICore, type IFeature } from '../../core/index.ts';
import type { Config, IReceiver } from '../config/index.ts';
import { deliver, uncertainFor } from './receivers.ts';
import type { INoticeRecord, NOTICE_STORE } from './store.ts';

/** The pauses before a webhook that was not reached is tried again. */
const RETRY_MS = [5000, 30_000, 120_000, 600_000, 3_600_000];

type INotificationServices = ICore<typeof NOTICE_STORE.operations> & { config: Config };

/** The outbox's sender, as a feature of the controller. */
export class Notifications implements IFeature {
  readonly handlers = {};
  readonly #services: INotificationServices;
  readonly #loop: BackgroundLoop;
  #hasPending = false;

  constructor(services: INotificationServices) {
    this.#services = services;
    this.#loop = new BackgroundLoop(services, 'Sending notices', (signal) => this.#sendDue(signal));
    services.storedEnvironments.keepThoseOf(() => services.store.call('listNoticeEnvironments', undefined));
    services.bus.listen({
      event: (event): void => {
        const mayHaveNotice = event.type === 'job-updated' && event.state !== 'running' && event.state !== 'checking';
        if (mayHaveNotice || event.type === 'batch-updated') this.#loop.wake();
      },
    });
  }

  async start(): Promise<void> {
    this.#loop.wake();
  }

  hasWork(): boolean {
    return this.#hasPending;
  }

  prune(before: number): Promise<void> {
    return this.#services.store.call('pruneNotices', before);
  }

  stop(): Promise<void> {
    return this.#loop.stop();
  }

  /** Returns when the next notice is due. */
  async #sendDue(signal: AbortSignal): Promise<number | null> {
    const { store, clock, storedEnvironments } = this.#services;
    for (let hasSent = false; !signal.aborted; hasSent = true) {
      const record = await store.call('readNextNotice', undefined);
      this.#hasPending = record !== undefined;
      if (!record && hasSent) await storedEnvironments.dropUnused();
      if (!record || (record.dueAt ?? 0) > clock.now()) return record?.dueAt ?? null;
      await this.#send(record, signal);
    }
    return null;
  }

  async #send(record: INoticeRecord, signal: AbortSignal): Promise<void> {
    const { store, clock, config, storedEnvironments, registry, stateRoot } = this.#services;
    const { notice, attempts, outcomes } = record;
    const env = storedEnvironments.load(record.environmentKey) ?? registry.environments.own;
    const pause = RETRY_MS[attempts];
    let receivers: IReceiver[] = [];
    let isRetried = false;
    try {
      receivers = config.receiversFor(notice.workspaceRoot, env);
    } catch (error) {
      outcomes.configuration = (error as Error).message;
    }
    for (const receiver of receivers) {
      const key = sha256(`${notice.id} ${receiver.kind} ${receiver.target}`).slice(0, 16);
      if (key in outcomes) continue;
      if (signal.aborted) return store.call('saveNotice', record);
      outcomes[key] = uncertainFor(receiver.kind);
      await store.call('saveNotice', record);
      const failure = await deliver(receiver, notice, { stateRoot, env, signal });
      outcomes[key] = failure?.problem ?? null;
      if (!failure?.canRetry || pause === undefined) continue;
      delete outcomes[key];
      isRetried = true;
    }
    await store.call('saveNotice', {
      ...record,
      attempts: attempts + 1,
      dueAt: isRetried ? clock.now() + (pause ?? 0) : null,
    });
  }
}
