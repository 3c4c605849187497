import { deferred, ignore, onAbort } from '../../../shared/base/async.ts';
import { conflict } from '../../../shared/base/errors.ts';
import { writePrivateFile } from '../../../shared/node/files.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import type { IHandlers, IHqRequest } from '../../contracts/commands.ts';
import type { IJournalEvent, ILiveEvent } from '../../contracts/events/events.ts';
import type { IInbox, IInboxWork, INBOX_COMMANDS } from '../../contracts/inbox/inbox.ts';
import { awaitsReply } from '../../contracts/inbox/item-state.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { LOCAL_OPERATOR } from '../../contracts/operators.ts';
import type { IFeature } from '../../core/index.ts';
import { statePaths } from '../../system/state-root.ts';
import { gather, type IGathered, type IInboxServices } from './gather.ts';

/** How long after a change the inbox's file is written, if nobody has asked for the inbox by then. */
const SAVE_DELAY_MS = 250;
/** How long a waiting client lets changes pile up, so that a burst of them costs one reading. */
const SETTLE_MS = 15;
const KEPT_TURNS = 16;
const IRRELEVANT_EVENTS: readonly string[] = ['spending-updated', 'message-published', 'schedule-updated'];

function viewOf(gathered: IGathered, operatorRef: string): IInbox {
  const shown = <Entry extends { owner?: string }>(entries: Entry[]): Omit<Entry, 'owner'>[] =>
    entries.flatMap(({ owner = operatorRef, ...entry }) => (owner === operatorRef ? [entry] : []));
  const waiting = shown(gathered.waiting);
  const inbox = {
    data: waiting.slice(0, LIMITS.inboxItems),
    isTruncated: waiting.length > LIMITS.inboxItems,
    working: shown(gathered.working),
    ended: shown(gathered.ended),
  };
  return { revision: sha256(JSON.stringify(inbox)).slice(0, 16), ...inbox };
}

/** The inbox, as a feature of the controller. It keeps a copy in the state root, for clients to read while it is stopped. */
export class Inbox implements IFeature {
  readonly handlers: Pick<IHandlers, keyof typeof INBOX_COMMANDS> = {
    inbox: (request, signal) => this.#wait(request, signal),
    'inbox-dismiss': async ({ ids }) => {
      const asked = (await this.#read()).waiting.find((item) => awaitsReply(item) && ids.includes(item.id));
      if (asked)
        throw conflict(`${asked.subject.name} waits for a reply, which cannot be dismissed. Answer or decline it.`);
      await this.#services.bus.committed(this.#services.store.call('dismiss', ids));
      await this.#read();
      return {};
    },
  };
  readonly #services: IInboxServices;
  /** The latest reading. Undefined once something may have changed since it began. */
  #current: Promise<IGathered> | undefined;
  #changed = deferred();
  #completedTurns: IInboxWork[] = [];
  #saveTimer: NodeJS.Timeout | undefined;
  #savedText = '';
  #readingCount = 0;
  #isStopping = false;

  constructor(services: IInboxServices) {
    this.#services = services;
    services.bus.listen({ event: (event) => this.#follow(event) });
  }

  async start(): Promise<void> {
    this.noteChange();
  }

  async stop(): Promise<void> {
    this.#isStopping = true;
    clearTimeout(this.#saveTimer);
    this.#changed.resolve();
  }

  async close(): Promise<void> {
    await this.#read().catch(ignore);
  }

  /** Those of these items or actions that a person has dismissed. */
  findDismissed(ids: string[]): Promise<string[]> {
    return this.#services.store.call('findDismissed', ids);
  }

  noteChange(): void {
    this.#current = undefined;
    this.#changed.resolve();
    this.#changed = deferred();
    if (this.#isStopping) return;
    this.#saveTimer ??= setTimeout((): void => {
      this.#saveTimer = undefined;
      // As a request, the reading waits for a host's storage maintenance.
      this.#services.ownRequester.then((request) => request({ kind: 'inbox' })).catch(ignore);
    }, SAVE_DELAY_MS).unref();
  }

  #follow(event: IJournalEvent | ILiveEvent): void {
    if (event.sequence === null || IRRELEVANT_EVENTS.includes(event.type)) return;
    if (event.type === 'turn-completed' && event.state === 'completed' && event.actionId && event.threadId) {
      const subject = { type: 'thread', id: event.threadId, name: '' } as const;
      this.#completedTurns = [...this.#completedTurns, { id: event.actionId, subject, since: event.recordedAt }].slice(
        -KEPT_TURNS,
      );
    }
    this.noteChange();
  }

  #read(): Promise<IGathered> {
    if (this.#current) return this.#current;
    const ordinal = ++this.#readingCount;
    const reading = this.#services.trackWork(gather(this.#services, this.#completedTurns)).then(
      (gathered): IGathered => {
        if (ordinal === this.#readingCount) this.#save(viewOf(gathered, LOCAL_OPERATOR));
        return gathered;
      },
      (error: unknown): never => {
        if (this.#current === reading) this.#current = undefined;
        throw error;
      },
    );
    this.#current = reading;
    return reading;
  }

  /** What an agent asked is never stored, and what waits in a terminal is not known once the controller has stopped. */
  #save({ data, isTruncated, working }: IInbox): void {
    const kept = data.filter(({ kind }) => kind !== 'terminal').map((item) => ({ ...item, detail: null }));
    const text = JSON.stringify({ data: kept, isTruncated, working });
    if (text === this.#savedText) return;
    try {
      writePrivateFile(statePaths(this.#services.stateRoot).inbox, text);
      this.#savedText = text;
    } catch (error) {
      this.#services.log('The inbox could not be saved', error);
    }
  }

  async #wait(
    { afterRevision, timeoutMs = LIMITS.waitMs, operatorRef = LOCAL_OPERATOR }: IHqRequest<'inbox'>,
    signal?: AbortSignal,
  ): Promise<IInbox> {
    if (afterRevision === undefined) return viewOf(await this.#read(), operatorRef);
    const over = deferred<true>();
    const timer = setTimeout(() => over.resolve(true), timeoutMs);
    const stopWatching = onAbort(signal, () => over.resolve(true));
    try {
      for (;;) {
        const changed = this.#changed.promise;
        const inbox = viewOf(await this.#read(), operatorRef);
        if (inbox.revision !== afterRevision || this.#isStopping || (await Promise.race([over.promise, changed])))
          return inbox;
        await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
      }
    } finally {
      clearTimeout(timer);
      stopWatching();
    }
  }
}
