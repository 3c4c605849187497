import { signal } from '@preact/signals';
import { hasErrorCode } from '../../../shared/base/errors.ts';
import { keepConnected } from '../../../shared/base/retry.ts';
import { reloadQueries } from '../../../shared/ui/query.ts';
import { connectHttp, type HqClient } from '../../client/http/index.ts';
import type { IHqRequest, IHqResult, IStatus } from '../../contracts/commands.ts';
import type { IHqEvent, IJournalEvent } from '../../contracts/events/events.ts';
import { ChangeBatch } from './change-batch.ts';
import { LiveItems } from './live-items.ts';
import { pageKeyHeaders } from './page-key.ts';
import { acquireSubscriptionSlot } from './tabs.ts';

const RETRY_MS = 1000;
/**
 * A kind of change that makes a query reload. Every query depends on `sync`, which fires after each reconnection, since
 * events may have been missed.
 */
export type ITopic =
  | 'sync'
  | 'sessions'
  | 'terminals'
  | 'approvals'
  | 'turns'
  | 'tasks'
  | 'plans'
  | 'jobs'
  | `${'thread' | 'history'}:${string}`;

function topicsOf(event: IJournalEvent): ITopic[] {
  if ('taskId' in event) return ['tasks'];
  if (event.type === 'plan-updated') return ['plans'];
  if (event.type === 'job-updated' || event.type === 'batch-updated' || event.type === 'schedule-updated')
    return ['jobs'];
  if (event.threadId === null) return ['sessions', 'terminals'];
  const topics: ITopic[] = ['sessions', `thread:${event.threadId}`];
  if ('approvalId' in event) topics.push('approvals');
  if (event.type === 'turn-completed') topics.push('turns');
  if (event.type === 'thread-reverted') topics.push(`history:${event.threadId}`);
  return topics;
}

/**
 * `crowded` means that this tab cannot subscribe, because other tabs use all the connections that are set aside for
 * that.
 */
type IConnectionState = 'connecting' | 'live' | 'lost' | 'signed-out' | 'crowded';

/** The page's one subscription. Journal events only say what to reload, so the page cannot drift from the controller. */
class Connection {
  /** `hq` and `status` are set before any view is rendered. */
  hq!: HqClient;
  status!: IStatus;
  readonly items: LiveItems = new LiveItems();
  onEvent: ((event: IJournalEvent) => void) | undefined;
  readonly #state = signal<IConnectionState>('connecting');
  readonly #changedTopics = new ChangeBatch<ITopic>(reloadQueries);

  get state(): IConnectionState {
    return this.#state.value;
  }

  /** Subscribes, and resubscribes for as long as the page is open. */
  follow(): Promise<void> {
    return keepConnected(() => this.#followUntilLost(), { firstDelayMs: RETRY_MS });
  }

  /** Reloads the queries that depend on these topics, after a short wait for more changes. */
  notify(...topics: ITopic[]): void {
    for (const topic of topics) this.#changedTopics.add(topic);
  }

  /**
   * Stays subscribed until the connection is lost. Giving up the subscription slot, as a hidden tab does, does not
   * count as losing it.
   */
  async #followUntilLost(): Promise<void> {
    for (;;) {
      const released = await acquireSubscriptionSlot((): void => {
        this.#state.value = 'crowded';
      });
      const ending = await this.#subscribe(released).then(
        (): IConnectionState => 'lost',
        (error: unknown): IConnectionState =>
          hasErrorCode(error, 'JG_AGENT_HQ_UNAUTHENTICATED') ? 'signed-out' : 'lost',
      );
      if (released.aborted) continue;
      this.#state.value = ending;
      return;
    }
  }

  async #subscribe(released: AbortSignal): Promise<void> {
    // Another tab may have signed in meanwhile, with a new key.
    if (!this.hq || this.state === 'signed-out')
      this.hq = await connectHttp({ url: new URL('.', location.href), headers: pageKeyHeaders() });
    this.status = await read({ kind: 'status' });
    const { result: events } = await this.hq.request({ kind: 'subscribe' }, released);
    for await (const event of events) this.#handle(event);
  }

  #handle(event: IHqEvent): void {
    if ('headSequence' in event) {
      this.items.reset(event);
      reloadQueries(['sync']);
      this.#state.value = 'live';
    } else if (event.sequence === null) this.items.apply(event);
    else {
      if (event.type === 'thread-reverted' && event.threadId) this.items.clear(event.threadId);
      this.onEvent?.(event);
      this.notify(...topicsOf(event));
    }
  }
}

export const connection: Connection = new Connection();

/** Sends a request to the controller, and returns its result. */
export async function read<Request extends IHqRequest>(request: Request): Promise<IHqResult<Request['kind']>> {
  return (await connection.hq.request(request)).result as IHqResult<Request['kind']>;
}
