import { hasErrorCode } from '../../../shared/base/errors.ts';
import { connectHttp, type HqClient } from '../../client/http/index.ts';
import type { IHqRequest, IHqResult, IStatus } from '../../contracts/commands.ts';
import type { IHqEvent, IJournalEvent } from '../../contracts/events/events.ts';
import { LiveItems } from './live-items.ts';
import { pageKeyHeaders } from './page-key.ts';
import { whenFollowing } from './tabs.ts';

const RETRY_MS = 1000;
/** Changes that come within this time are drawn together. */
const BATCH_MS = 30;

/** What a view can depend on. `sync` is for all: it follows each new subscription, before which anything may have happened. */
export type ITopic =
  | 'connection'
  | 'sync'
  | 'sessions'
  | 'terminals'
  | 'approvals'
  | 'turns'
  | 'tasks'
  | 'plans'
  | `${'thread' | 'items' | 'history'}:${string}`;

function topicsOf(event: IJournalEvent): ITopic[] {
  if ('taskId' in event) return ['tasks'];
  if (event.type === 'plan-updated') return ['plans'];
  if (event.threadId === null) return ['sessions', 'terminals'];
  const topics: ITopic[] = ['sessions', `thread:${event.threadId}`];
  if ('approvalId' in event) topics.push('approvals');
  if (event.type === 'turn-completed') topics.push('turns');
  if (event.type === 'thread-reverted') topics.push(`history:${event.threadId}`);
  return topics;
}

/** The page's one subscription. Events only say what to read again, so nothing on the page can drift from the controller. */
class Connection {
  state: 'connecting' | 'live' | 'lost' | 'signed-out' | 'crowded' = 'connecting';
  /** Both are set before any view is drawn. */
  hq!: HqClient;
  status!: IStatus;
  readonly items: LiveItems = new LiveItems();
  onEvent: ((event: IJournalEvent) => void) | undefined;
  readonly #listeners = new Set<(topics: ReadonlySet<ITopic>) => void>();
  #due = new Set<ITopic>();

  /** Gives the function that stops listening. */
  listen(topics: readonly ITopic[], listener: () => void): () => void {
    const filtered = (due: ReadonlySet<ITopic>): void => void (topics.some((topic) => due.has(topic)) && listener());
    this.#listeners.add(filtered);
    return (): void => void this.#listeners.delete(filtered);
  }

  async follow(): Promise<void> {
    for (;;) {
      const released = await whenFollowing(() => this.#enter('crowded'));
      try {
        // Another tab may have signed in meanwhile, with a new key.
        if (!this.hq || this.state === 'signed-out')
          this.hq = await connectHttp({ url: new URL('.', location.href), headers: pageKeyHeaders() });
        this.status = await read({ kind: 'status' });
        for await (const event of (await this.hq.request({ kind: 'subscribe' }, released)).result) this.#take(event);
        if (released.aborted) continue;
        this.#enter('lost');
      } catch (error) {
        if (released.aborted) continue;
        this.#enter(hasErrorCode(error, 'JG_AGENT_HQ_UNAUTHENTICATED') ? 'signed-out' : 'lost');
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  #enter(state: Connection['state']): void {
    this.state = state;
    this.notify('connection');
  }

  #take(event: IHqEvent): void {
    if ('headSequence' in event) {
      this.items.reset(event);
      this.#enter('live');
      this.notify('sync');
    } else if (event.sequence === null) {
      this.items.take(event);
      this.notify(`items:${event.threadId}`);
    } else {
      if (event.type === 'thread-reverted' && event.threadId) this.items.clear(event.threadId);
      this.onEvent?.(event);
      this.notify(...topicsOf(event));
    }
  }

  notify(...topics: ITopic[]): void {
    const flush = (): void => {
      const due = this.#due;
      this.#due = new Set();
      for (const listener of [...this.#listeners]) listener(due);
    };
    if (this.#due.size === 0) setTimeout(flush, BATCH_MS);
    for (const topic of topics) this.#due.add(topic);
  }
}

export const connection: Connection = new Connection();

export async function read<Request extends IHqRequest>(request: Request): Promise<IHqResult<Request['kind']>> {
  return (await connection.hq.request(request)).result as IHqResult<Request['kind']>;
}
