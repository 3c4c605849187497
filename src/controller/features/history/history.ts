import { settlesWithin } from '../../../shared/base/async.ts';
import { conflict } from '../../../shared/base/errors.ts';
import type { ISessionUse } from '../../contracts/threads/action-declaration.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import type { Dispatcher } from '../../core/threads/dispatcher.ts';
import { workingDirectoryOf } from '../../core/threads/ledger/threads.ts';
import type { ISessionAccess } from '../../core/threads/services.ts';
import type { IStoredSession } from '../../providers/port-history.ts';
import { type ISessionRequest, SessionDirectory } from './directory.ts';
import { sessionHandlers } from './handlers.ts';
import { Observation } from './observation.ts';
import { Reconciler } from './reconciler.ts';
import type { ISessionKey } from './records.ts';
import type { ISessionServices } from './services.ts';

/** How long a start holds clients back, so that they read resolved receipts. Past that, the lookups go on behind. */
const RECONCILE_MS = 5000;

/** History and observed state, as the runtime wires them in. */
export class Sessions implements ISessionAccess {
  readonly handlers: ReturnType<typeof sessionHandlers>;
  readonly #observation: Observation;
  readonly #directory: SessionDirectory;
  #reconciler: Reconciler | undefined;

  constructor(services: ISessionServices) {
    this.#observation = new Observation(services);
    this.#directory = new SessionDirectory(services, this.#observation);
    this.handlers = sessionHandlers(this.#directory, this.#observation);
  }

  /** `released` is told of each session that a terminal lets go of. */
  async start(dispatcher: Dispatcher, released: (session: ISessionKey) => void): Promise<void> {
    const reconciler = new Reconciler(this.#directory, (threadId, evidence) => dispatcher.record(threadId, evidence));
    this.#reconciler = reconciler;
    this.#observation.start({
      shared: ({ provider, nativeId }): void => {
        for (const session of dispatcher.sessions.values()) session.noteTerminal(provider, nativeId);
      },
      released,
      // A shared server can finish a turn long after we lost sight of it.
      changed: (session): void => void reconciler.reconcile(session),
    });
    await settlesWithin(this.reconcile(), RECONCILE_MS);
  }

  /** Looks up in history every input that is in doubt. It never rejects. */
  async reconcile(): Promise<void> {
    await this.#reconciler?.reconcile();
  }

  async findAdoptable(request: ISessionRequest): Promise<IStoredSession> {
    const { stored, isSaved, thread } = await this.#directory.findReadable(request);
    const workspaceRoot = this.#directory.services.folders.workspaceOf(stored.workspaceRoot);
    // The ledger says that it is ours already.
    if (thread) return { ...stored, workspaceRoot };
    if (workspaceRoot !== stored.workspaceRoot)
      throw conflict(
        `Session ${request.nativeId} ran in a worktree that belongs to another thread, so it cannot be adopted.`,
      );
    await this.requireFree(request, 'open');
    if (!isSaved) throw conflict(`Session ${request.nativeId} has no history yet, so there is nothing to adopt.`);
    return stored;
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

  close(): Promise<void> {
    this.#reconciler?.stop();
    return this.#observation.close();
  }
}
