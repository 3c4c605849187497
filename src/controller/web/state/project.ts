import { type Signal, signal } from '@preact/signals';
import { type Context, createContext } from 'preact';
import { useContext } from 'preact/hooks';
import { ignore } from '../../../shared/base/async.ts';
import { reloadQueries } from '../../../shared/ui/query.ts';
import { href } from '../../../shared/ui/route.ts';
import { createHttpLink } from '../../client/http/link.ts';
import { HqClient } from '../../client/sdk/client.ts';
import type { IHqRequest, IHqResult, IStatus } from '../../contracts/commands.ts';
import type { IHqEvent, IJournalEvent } from '../../contracts/events/events.ts';
import type { IInbox, IInboxSubject } from '../../contracts/inbox/inbox.ts';
import { type IProjectView, routeOf } from '../../contracts/inbox/page.ts';
import { ChangeBatch } from './change-batch.ts';
import { LiveItems } from './live-items.ts';
import { pageKeyHeaders } from './page-key.ts';
import { callServer } from './server.ts';

/**
 * A kind of change that makes a query reload. Every query depends on `sync`, which fires after each reconnection, since
 * events may have been missed.
 */
export type ITopic =
  | 'sync'
  | 'sessions'
  | 'terminals'
  | 'approvals'
  | 'dismissals'
  | 'turns'
  | 'tasks'
  | 'plans'
  | 'jobs'
  | `${'thread' | 'history'}:${string}`;

function topicsOf(event: IJournalEvent): ITopic[] {
  if ('taskId' in event) return ['tasks'];
  if (event.type === 'plan-updated') return ['plans'];
  if (event.type === 'inbox-dismissed') return ['dismissals'];
  if (event.type === 'job-updated' || event.type === 'batch-updated' || event.type === 'schedule-updated')
    return ['jobs'];
  if (event.threadId === null) return ['sessions', 'terminals'];
  const topics: ITopic[] = ['sessions', `thread:${event.threadId}`];
  if ('approvalId' in event) topics.push('approvals');
  if (event.type === 'turn-completed' || event.type === 'spending-updated') topics.push('turns');
  if (event.type === 'thread-reverted') topics.push(`history:${event.threadId}`);
  return topics;
}

const changedTopics = new ChangeBatch<string>(reloadQueries);

/** One project, as the page knows it. Journal events only say what to reload, so the page cannot drift from its controller. */
export class Project {
  readonly id: string;
  readonly hq: HqClient;
  readonly items: LiveItems = new LiveItems();
  readonly #view: Signal<IProjectView>;
  readonly #status = signal<IStatus | undefined>(undefined);

  constructor(view: IProjectView) {
    const { id, root } = view.project;
    this.id = id;
    this.#view = signal(view);
    const link = createHttpLink({ url: new URL(view.path || '.', location.href), headers: pageKeyHeaders() });
    this.hq = new HqClient(link, (path?: string): string =>
      !path ? root : path.startsWith('/') ? path : `${root}/${path}`,
    );
  }

  get view(): IProjectView {
    return this.#view.value;
  }

  set view(view: IProjectView) {
    this.#view.value = view;
  }

  get name(): string {
    return this.view.project.name;
  }

  get inbox(): IInbox {
    return this.view.inbox;
  }

  /** Whether its controller has answered since the page was loaded. */
  get isReady(): boolean {
    return this.#status.value !== undefined;
  }

  /** Only for a project that `isReady`, as it is before any of its views is rendered. */
  get status(): IStatus {
    return this.#status.value as IStatus;
  }

  /** Sends a request to its controller, and returns the result. */
  async read<Request extends IHqRequest>(request: Request): Promise<IHqResult<Request['kind']>> {
    return (await this.hq.request(request)).result as IHqResult<Request['kind']>;
  }

  /** Starts its controller if that has stopped, for something that the person has just asked for. */
  async wake(): Promise<void> {
    const { state, path } = this.#view.peek();
    if (state === 'stopped' && path) await callServer('project-start', { id: this.id });
  }

  /** The link to one of its routes. The gateway of a single controller has no project in its routes. */
  href(...parts: string[]): string {
    return href(...(this.#view.peek().path ? ['p', this.id] : []), ...parts);
  }

  go(...parts: string[]): void {
    location.hash = this.href(...parts);
  }

  linkTo(subject: IInboxSubject): string {
    return this.href(...routeOf(this.id, subject).slice(2));
  }

  /** Reloads the queries that depend on these topics, after a short wait for more changes. */
  notify(...topics: ITopic[]): void {
    for (const topic of topics) changedTopics.add(`${this.id} ${topic}`);
  }

  handle(event: IHqEvent): void {
    if ('headSequence' in event) {
      this.items.reset(event);
      reloadQueries([`${this.id} sync`]);
      void this.#readStatus();
    } else if (event.sequence === null) this.items.apply(event);
    else {
      if (event.type === 'thread-reverted' && event.threadId) this.items.clear(event.threadId);
      this.notify(...topicsOf(event));
    }
  }

  async #readStatus(): Promise<void> {
    const status = await this.read({ kind: 'status' }).catch(ignore);
    if (status) this.#status.value = status;
    else if (!this.isReady && this.view.state !== 'stopped') setTimeout(() => void this.#readStatus(), 1000);
  }
}

export const ProjectContext: Context<Project> = createContext(undefined as unknown as Project);

/** The project that the surrounding view is about. */
export function useProject(): Project {
  return useContext(ProjectContext);
}
