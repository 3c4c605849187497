import { HqError, hasErrorCode } from '../../../shared/base/errors.ts';
import type { ISearchHit, ISearchPage } from '../../contracts/history/history.ts';
import type { IThreadSummary } from '../../contracts/history/sessions.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { type Channel, threadRequest } from './channel.ts';
import { readHistory } from './history-read.ts';
import { Session } from './session.ts';

/** Narrows a look-up of sessions. */
export interface ISessionScope {
  /** Only this provider's sessions. Those of every installed provider unless set. */
  provider?: string | undefined;
  /** Only the sessions in this folder or under it. Those in every folder that the controller allows unless set. */
  workspaceRoot?: string | undefined;
}

/** The options of `sessions.list`. */
export interface ISessionListOptions extends ISessionScope {
  /** Text in the title or the preview, in any letter case. */
  search?: string | undefined;
}

/** The options of `sessions.search`. */
export interface ISearchOptions extends ISessionScope {
  /** How many hits to gather before any is yielded. */
  pageSize?: number | undefined;
  /** Called for each session, or whole provider, that could not be searched. */
  onSkipped?: ((skipped: ISearchPage['skipped'][number]) => void) | undefined;
}

/**
 * Whether an error only says that a provider is not installed or keeps no history, which means that it has no sessions.
 */
function hasNoHistory(error: unknown): boolean {
  return hasErrorCode(error, 'JG_AGENT_HQ_PROVIDER_MISSING', 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE');
}

/**
 * Every conversation in the allowed workspaces, those from terminals too. It is a client's `sessions`.
 *
 * @example
 * for await (const { nativeId, excerpt } of hq.sessions.search('race condition')) console.log(nativeId, excerpt);
 */
export class Sessions {
  readonly #channel: Channel;
  readonly #resolveWorkspace: (path?: string) => string;

  constructor(channel: Channel, resolveWorkspace: (path?: string) => string) {
    this.#channel = channel;
    this.#resolveWorkspace = resolveWorkspace;
  }

  /** Yields the sessions of all providers, most recently active first. Pages are read as they are needed. */
  async *list({ search, ...scope }: ISessionListOptions = {}): AsyncGenerator<IThreadSummary, void> {
    const request = { kind: 'threads', workspaceRoot: this.#rootOf(scope), search, limit: LIMITS.pageSize } as const;
    const start = async (
      provider: string,
    ): Promise<{ head: IThreadSummary; rest: AsyncGenerator<IThreadSummary> }[]> => {
      const rest = this.#channel.rows((cursor) => readHistory(this.#channel, { ...request, provider, cursor }));
      try {
        const { value: head } = await rest.next();
        return head ? [{ head, rest }] : [];
      } catch (error) {
        if (scope.provider === undefined && hasNoHistory(error)) return [];
        throw error;
      }
    };
    const sources = (await Promise.all((await this.#expandScope(scope)).providers.map(start))).flat();
    for (;;) {
      const source = sources.sort((a, b) => a.head.updatedAt - b.head.updatedAt).pop();
      if (!source) return;
      yield source.head;
      const { value: head } = await source.rest.next();
      if (head) sources.push({ ...source, head });
    }
  }

  /**
   * Lists the sessions that are running or waiting, most recently changed first. `includeIdle` adds the other open
   * ones.
   */
  async active({ includeIdle }: { includeIdle?: boolean | undefined } = {}): Promise<IThreadSummary[]> {
    return (await this.#channel.read({ kind: 'active-sessions', includeIdle })).data;
  }

  /** Yields each item that contains the text, in any letter case. */
  search(text: string, { onSkipped, pageSize, ...scope }: ISearchOptions = {}): AsyncGenerator<ISearchHit, void> {
    const request = { text, provider: scope.provider, workspaceRoot: this.#rootOf(scope), limit: pageSize };
    return this.#channel.rows(async (cursor): Promise<ISearchPage> => {
      const page = await this.#channel.read({ ...request, kind: 'history-search', cursor });
      for (const skipped of page.skipped) onSkipped?.(skipped);
      return page;
    });
  }

  /** Gives a handle on a session, by the agent CLI's ID of it, or by its thread's name or ID. */
  async get(idOrName: string, scope: ISessionScope = {}): Promise<Session> {
    const thread = await this.#findThread(idOrName);
    const isThread = thread?.nativeId && (scope.provider?.toLowerCase() ?? thread.provider) === thread.provider;
    const { providers, roots } = await this.#expandScope(isThread ? thread : scope);
    const nativeId = (isThread && thread.nativeId) || idOrName.trim();
    const reads = providers.flatMap((provider) =>
      roots.map((workspaceRoot) => readHistory(this.#channel, { kind: 'thread', provider, workspaceRoot, nativeId })),
    );
    const summary = await Promise.any(reads).catch(({ errors }: AggregateError): never => {
      const isAbsence = (error: unknown): boolean =>
        hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND') || (providers.length > 1 && hasNoHistory(error));
      const message = `There is no thread or session "${idOrName}" in ${roots.join(', ')}. See "jg-agent-hq threads".`;
      throw errors.find((error) => !isAbsence(error)) ?? new HqError('JG_AGENT_HQ_NOT_FOUND', message);
    });
    return new Session(this.#channel, summary);
  }

  #findThread(idOrName: string): Promise<IManagedThread | null> {
    return this.#channel.read(threadRequest(idOrName)).catch((error: unknown): null => {
      if (hasErrorCode(error, 'JG_AGENT_HQ_NOT_FOUND', 'JG_AGENT_HQ_REQUEST_INVALID')) return null;
      throw error;
    });
  }

  #rootOf({ workspaceRoot }: ISessionScope): string | undefined {
    return workspaceRoot === undefined ? undefined : this.#resolveWorkspace(workspaceRoot);
  }

  async #expandScope(scope: ISessionScope): Promise<{ providers: string[]; roots: string[] }> {
    const root = this.#rootOf(scope);
    const { providers, allowedRoots } = await this.#channel.read({ kind: 'status' });
    return {
      providers: scope.provider === undefined ? providers.map(({ provider }) => provider) : [scope.provider],
      roots: root === undefined ? allowedRoots : [root],
    };
  }
}
