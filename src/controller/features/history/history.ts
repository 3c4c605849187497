import { settlesWithin } from '../../../shared/base/async.ts';
import { conflict } from '../../../shared/base/errors.ts';
import { derivedUuid } from '../../../shared/node/hash.ts';
import type { IInboxItem } from '../../contracts/inbox/inbox.ts';
import type { IPage } from '../../contracts/primitives.ts';
import type { ISessionUse } from '../../contracts/threads/action-declaration.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import type { IInboxPart } from '../../core/index.ts';
import { type IFeature, type ISessionAccess, type IThreadRecord, workingDirectoryOf } from '../../core/index.ts';
import type { IItemQuery, IStoredItem, IStoredSession } from '../../providers/port-history.ts';
import { type IConversation, readConversation, readThreadItems } from './conversation.ts';
import { type ISessionRequest, SessionDirectory } from './directory.ts';
import { historyHandlers } from './handlers.ts';
import { Observation } from './observation.ts';
import { Reconciler } from './reconciler.ts';
import type { ISessionKey } from './records.ts';
import type { IHistoryServices } from './services.ts';

/**
 * How long the controller's start waits for uncertain inputs to be looked up in history. After that, the lookups go on
 * in the background.
 */
const RECONCILE_MS = 5000;

/** The CLIs' saved sessions and the state of those that other clients drive, as a feature of the controller. */
export class History implements IFeature, ISessionAccess {
  readonly handlers: ReturnType<typeof historyHandlers>;
  readonly #observation: Observation;
  readonly #directory: SessionDirectory;
  readonly #reconciler: Reconciler;
  readonly #terminalListeners: ((session: ISessionKey) => void)[] = [];

  constructor(services: IHistoryServices) {
    this.#observation = new Observation(services);
    this.#directory = new SessionDirectory(services, this.#observation);
    this.#reconciler = new Reconciler(this.#directory, (threadId, evidence) =>
      services.dispatcher.record(threadId, evidence),
    );
    this.handlers = historyHandlers(this.#directory, this.#observation);
  }

  async start(): Promise<void> {
    const { dispatcher } = this.#directory.services;
    this.#observation.start({
      shared: ({ provider, nativeId }): void => {
        for (const session of dispatcher.sessions.values()) session.noteTerminal(provider, nativeId);
      },
      released: (session): void => {
        for (const listener of this.#terminalListeners) listener(session);
      },
      // A session's state has changed, so look up its uncertain inputs again. A CLI's shared server can finish a turn
      // long after we lost contact with it.
      changed: (session): void => void this.#reconciler.reconcile(session),
    });
    await settlesWithin(this.reconcile(), RECONCILE_MS);
  }

  async inbox(): Promise<IInboxPart> {
    const live = await this.#directory.services.store.call('listLive', undefined);
    const waiting = live.flatMap(({ thread, observed }): IInboxItem[] => {
      if (observed?.state !== 'waiting') return [];
      const { provider, nativeId, changedAt: since } = observed;
      const subject = {
        type: 'session',
        id: `${provider}/${nativeId}`,
        name: thread?.name ?? `${provider} ${nativeId.slice(0, 8)}`,
      } as const;
      const texts = {
        summary: 'It waits for you in its terminal',
        detail: null,
        nextCommand: `jg-agent-hq show ${nativeId}`,
      };
      return [
        { id: derivedUuid(nativeId, `waiting ${since}`), kind: 'terminal', subject, threadId: null, since, ...texts },
      ];
    });
    return { waiting };
  }

  /** Calls `listener` for each session that a terminal had open and has now closed. */
  onTerminalClosed(listener: (session: ISessionKey) => void): void {
    this.#terminalListeners.push(listener);
  }

  /** Looks up every uncertain input in its CLI's history. It never rejects. */
  async reconcile(): Promise<void> {
    await this.#reconciler.reconcile();
  }

  async findAdoptable(request: ISessionRequest): Promise<IStoredSession> {
    const { stored, isSaved, thread } = await this.#directory.findReadable(request);
    const workspaceRoot = this.#directory.services.folders.workspaceOf(stored.workspaceRoot);
    // The session already has a thread, so the ledger will refuse the adoption.
    if (thread) return { ...stored, workspaceRoot };
    if (workspaceRoot !== stored.workspaceRoot)
      throw conflict(
        `Session ${request.nativeId} ran in a worktree that belongs to another thread, so it cannot be adopted.`,
      );
    await this.requireFree(request, 'open');
    if (!isSaved) throw conflict(`Session ${request.nativeId} has no history yet, so there is nothing to adopt.`);
    return stored;
  }

  /** What was said in a thread, and in those that handed it their work. */
  async readConversation(threadId: string): Promise<IConversation> {
    return readConversation(this.#directory, await this.#directory.services.store.call('withPredecessors', threadId));
  }

  readItems(thread: IThreadRecord, query: Omit<IItemQuery, 'turnId'>): Promise<IPage<IStoredItem>> {
    return readThreadItems(this.#directory, thread, query);
  }

  requireFree(session: ISessionKey, use: ISessionUse): Promise<void> {
    return this.#observation.requireFree(session, use);
  }

  async requireUnsent(thread: IManagedThread, inputId: string): Promise<void> {
    const { name, nativeId, restoredAsOf: notBefore } = thread;
    if (notBefore === undefined || !nativeId) return;
    const query = { inputId, turnId: null, isSteering: false, steerIds: [], notBefore };
    if (await this.#directory.trace({ ...thread, workspaceRoot: workingDirectoryOf(thread), nativeId, query }))
      throw conflict(
        `Action ${inputId} already reached thread ${name}, after the snapshot that this state root was restored from. "jg-agent-hq show ${name}" reads what came of it.`,
      );
  }

  stop(): Promise<void> {
    this.#reconciler.stop();
    return this.#observation.close();
  }
}
