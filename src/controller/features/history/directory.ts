import { HqError, hasErrorCode } from '../../../shared/base/errors.ts';
import { isInside, isInsideAny } from '../../../shared/node/files.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import type { ISummaryList, IThreadSummary } from '../../contracts/history/sessions.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IPage } from '../../contracts/primitives.ts';
import { authorizeWorkspace, resolveInside } from '../../core/index.ts';
import { unsupported } from '../../providers/capabilities.ts';
import type {
  IInputQuery,
  IInputTrace,
  IProviderHistory,
  ISessionQuery,
  IStoredSession,
} from '../../providers/port-history.ts';
import { readWithin } from '../../providers/registry.ts';
import type { Observation } from './observation.ts';
import type { IKnownSession, ISessionKey } from './records.ts';
import type { IHistoryServices } from './services.ts';
import { fromRecords, isControlled, mayBeEmpty, stateOf, toSummary } from './summaries.ts';

const UNKNOWN: IKnownSession = { thread: undefined, observed: undefined };

export type IAsk<Value> = (history: IProviderHistory, signal: AbortSignal) => Promise<Value>;

export interface ISessionRequest extends ISessionKey {
  workspaceRoot: string;
}

/** A session that a request may read. */
export interface IFoundSession extends IKnownSession {
  provider: string;
  stored: IStoredSession;
  /** False while the session is too new to have a history. */
  isSaved: boolean;
}

/**
 * Finds sessions, and joins what their provider has saved with what the state root knows. It checks every request
 * against the allowed roots.
 */
export class SessionDirectory {
  readonly services: IHistoryServices;
  readonly #observation: Observation;
  /** The providers' histories that have already been given access to the ledger. */
  readonly #known = new WeakSet<IProviderHistory>();

  constructor(services: IHistoryServices, observation: Observation) {
    this.services = services;
    this.#observation = observation;
  }

  /**
   * Reads a session's history in its thread's own environment. That decides where the CLI saved it, and the caller's
   * may differ.
   */
  askAbout<Value>({ provider, thread }: Pick<IFoundSession, 'provider' | 'thread'>, ask: IAsk<Value>): Promise<Value> {
    return this.services.threadEnvironments.asThread(thread, () => this.ask(provider, ask));
  }

  /**
   * The account variables that differ from those that the thread had, which may explain why its history is not found.
   */
  changedVariablesOf(thread: IKnownSession['thread']): string[] {
    const { threadEnvironments, registry } = this.services;
    if (!thread) return [];
    return threadEnvironments
      .asThread(thread, () =>
        threadEnvironments.changedVariables(thread.provider, thread.internal.account, registry.environments.current),
      )
      .filter((name) => /(HOME|_DIR)$/.test(name));
  }

  async ask<Value>(provider: string, ask: IAsk<Value>): Promise<Value> {
    const { history } = await this.services.registry.get(provider);
    if (!history) throw unsupported(provider, 'reading history');
    if (!this.#known.has(history)) history.useLedger?.((inputId) => this.services.store.call('hasAction', inputId));
    this.#known.add(history);
    return readWithin(provider, this.services.providerTimeoutMs, (signal) => ask(history, signal));
  }

  async rootsOf(workspaceRoot: string | undefined): Promise<readonly string[]> {
    const { allowedRoots, folders } = this.services;
    return folders.expand(
      workspaceRoot === undefined ? allowedRoots : [await authorizeWorkspace(allowedRoots, workspaceRoot)],
    );
  }

  async list(provider: string, query: ISessionQuery): Promise<IPage<IThreadSummary>> {
    const { data, nextCursor } = await this.ask(provider, (history, signal) => history.listSessions(query, signal));
    const nativeIds = data.map(({ nativeId }) => nativeId);
    const known = await this.services.store.call('lookUpSessions', { provider, nativeIds });
    const summaries = data.map((stored) => this.#summarize(provider, stored, known.get(stored.nativeId) ?? UNKNOWN));
    return { data: summaries, nextCursor };
  }

  /** Finds a session. Its workspace need not exist any more. */
  async find({ provider, nativeId, workspaceRoot }: ISessionRequest): Promise<IFoundSession> {
    const root = await resolveInside(this.services.allowedRoots, workspaceRoot, `workspace ${workspaceRoot}`);
    const roots = this.services.folders.expand([root]);
    const known = await this.services.store.call('lookUpSession', { provider, nativeId });
    const standIn = fromRecords(known);
    const stored = await this.askAbout(
      { provider, thread: known.thread },
      async (history, signal): Promise<IStoredSession | null> => {
        if (!history.needsOnlyAddress || !known.thread) return history.readSession(nativeId, roots, signal);
        const hasBegun = !mayBeEmpty(known) || (known.thread.activeActionId ?? known.thread.lastTurnId) !== null;
        return standIn && hasBegun && isInsideAny(roots, standIn.workspaceRoot) ? standIn : null;
      },
    );
    if (stored) return { ...known, provider, stored, isSaved: true };
    if (standIn && isInsideAny(roots, standIn.workspaceRoot) && (known.thread || mayBeEmpty(known)))
      return { ...known, provider, stored: { ...standIn, isReadable: mayBeEmpty(known) }, isSaved: false };
    throw new HqError('JG_AGENT_HQ_NOT_FOUND', `${provider} has no session ${nativeId} in ${root}. See threads.`);
  }

  async findReadable(request: ISessionRequest): Promise<IFoundSession> {
    const found = await this.find(request);
    if (found.stored.isReadable) return found;
    const changed = this.changedVariablesOf(found.thread).join(', ');
    const absence = changed
      ? `is not found. Its thread was opened with another ${changed}: ask again with that`
      : 'is gone';
    const problem = found.isSaved ? 'is damaged, or is not a file that can be opened' : absence;
    throw new HqError('JG_AGENT_HQ_UNAVAILABLE', `The ${request.provider} history of ${request.nativeId} ${problem}.`);
  }

  /**
   * Looks an input up in its session's history. Null means that it was not found, which does not prove that it never
   * arrived.
   */
  async trace({
    provider,
    nativeId,
    workspaceRoot,
    query,
  }: ISessionRequest & { query: IInputQuery }): Promise<IInputTrace | null> {
    try {
      return await this.ask(provider, async (history, signal) => {
        const session = history.findInput && (await history.readSession(nativeId, [workspaceRoot], signal));
        return (session?.isReadable && (await history.findInput?.(session, query, signal))) || null;
      });
    } catch (error) {
      if (hasErrorCode(error, 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE')) return null;
      throw error;
    }
  }

  async summary(request: ISessionRequest): Promise<IThreadSummary> {
    await this.#observation.catchUp(request.provider);
    const found = await this.find(request);
    return this.#summarize(found.provider, found.stored, found);
  }

  async active(includeIdle: boolean): Promise<ISummaryList> {
    await this.#observation.catchUp();
    const changedAt = ({ thread, observed }: IKnownSession): number => observed?.changedAt ?? thread?.updatedAt ?? 0;
    const isWanted = (known: IKnownSession): boolean => {
      const { provider = '', nativeId } = known.thread ?? known.observed ?? {};
      const state = stateOf(null, known, this.#observation.sightingOf({ provider, nativeId: nativeId ?? '' }));
      return includeIdle || state === 'running' || state === 'waiting';
    };
    const live = (await this.services.store.call('listLive', undefined))
      .filter(isWanted)
      .sort((a, b) => changedAt(b) - changedAt(a));
    const data = await Promise.all(live.slice(0, LIMITS.activeSessions).map((known) => this.#describe(known)));
    return { data, isTruncated: live.length > data.length };
  }

  async unstarted({ provider, workspaceRoot }: IHqRequest<'unstarted-threads'>): Promise<ISummaryList> {
    const root = await authorizeWorkspace(this.services.allowedRoots, workspaceRoot);
    if (provider) this.services.registry.check(provider);
    const threads = (await this.services.store.call('listEmptyThreads', provider)).filter((thread) =>
      isInside(root, thread.workspaceRoot),
    );
    const shown = threads.slice(0, LIMITS.unstartedThreads);
    const data = await Promise.all(shown.map((thread) => this.#describe({ thread, observed: undefined })));
    return { data, isTruncated: threads.length > shown.length };
  }

  /**
   * Builds a session's summary. A session that we control is described from its thread's record. Any other is read from
   * its provider, and falls back on our records if that fails.
   */
  async #describe(known: IKnownSession): Promise<IThreadSummary> {
    const provider = known.thread?.provider ?? known.observed?.provider ?? '';
    const standIn = fromRecords(known) as IStoredSession;
    const read: IAsk<IStoredSession | null> = (history, signal) =>
      history.readSession(standIn.nativeId, this.services.folders.expand(this.services.allowedRoots), signal);
    const stored = isControlled(known.thread)
      ? null
      : await this.askAbout({ provider, thread: known.thread }, read).catch(() => null);
    return this.#summarize(provider, stored ?? standIn, known);
  }

  #summarize(provider: string, stored: IStoredSession, known: IKnownSession): IThreadSummary {
    const { nativeId, workspaceRoot: workingDirectory } = stored;
    const summary = toSummary(provider, stored, known, this.#observation.sightingOf({ provider, nativeId }));
    const workspaceRoot = this.services.folders.workspaceOf(workingDirectory);
    return workspaceRoot === workingDirectory ? summary : { ...summary, workspaceRoot, workingDirectory };
  }
}
