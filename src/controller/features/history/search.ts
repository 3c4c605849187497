import { randomUUID } from 'node:crypto';
import { HqError, hasErrorCode, toHqError } from '../../../shared/base/errors.ts';
import { keepRecent } from '../../../shared/base/recent.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import type { IHistoryProgress, ISearchPage } from '../../contracts/history/history.ts';
import type { IThreadSummary } from '../../contracts/history/sessions.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { unsupported } from '../../providers/capabilities.ts';
import { Cursors } from './cursor.ts';
import type { SessionDirectory } from './directory.ts';
import { type ISavedHistory, searchWithKeptItems } from './kept-items.ts';

/** A page that is still not full after this long is returned as it is, well before a client would give up. */
const PAGE_MS = 8000;
const SESSIONS_AT_ONCE = 100;
const KEPT_ROUTES = 16;

type IStop = Pick<
  IThreadSummary,
  'provider' | 'nativeId' | 'managedId' | 'name' | 'preview' | 'workspaceRoot' | 'workingDirectory'
>;

/**
 * A fixed order in which one search visits a provider's sessions. The listing's own order would change as the sessions
 * are used.
 */
interface IRoute {
  id: string;
  stops: Map<string, IStop>;
  /** The listing's next cursor, or null once all of it has been read. */
  cursor: string | null | undefined;
}

/** The order in which each unfinished search visits its sessions, by that order's ID, least recently used first. */
export type IRoutes = Map<string, IRoute>;

/**
 * Where a search goes on: a provider, the ID of the order in which its sessions are visited, an index into that order,
 * and a cursor in that session's items.
 */
interface IPosition {
  provider: string;
  routeId?: string;
  index?: number;
  items?: string | undefined;
}

/** One search request. It goes provider by provider, latest session first and newest item first, and keeps no text. */
export class Search {
  readonly progress: IHistoryProgress['searches'][number] = { provider: '', searchedSessions: 0 };
  readonly #directory: SessionDirectory;
  readonly #routes: IRoutes;
  readonly #request: IHqRequest<'history-search'>;
  readonly #signal: AbortSignal | undefined;
  readonly #limit: number;
  readonly #page: Omit<ISearchPage, 'nextCursor'> = { data: [], skipped: [] };
  readonly #deadline = performance.now() + PAGE_MS;

  constructor(
    directory: SessionDirectory,
    routes: IRoutes,
    request: IHqRequest<'history-search'>,
    signal: AbortSignal | undefined,
  ) {
    this.#routes = routes;
    this.#directory = directory;
    this.#request = request;
    this.#signal = signal;
    this.#limit = request.limit ?? LIMITS.defaultPageSize;
  }

  async run(): Promise<ISearchPage> {
    const { provider: chosen, workspaceRoot } = this.#request;
    const cursors = new Cursors<IPosition>(this.#request);
    const { position } = cursors;
    const roots = await this.#directory.rootsOf(workspaceRoot);
    const all = chosen ? [chosen] : this.#directory.services.registry.statuses().map(({ provider }) => provider);
    for (const provider of all.slice(position ? all.indexOf(position.provider) : 0)) {
      try {
        const stop = await this.#inProvider(roots, provider === position?.provider ? position : { provider });
        if (stop) return { ...this.#page, nextCursor: cursors.at(stop) };
      } catch (error) {
        if (chosen || hasErrorCode(error, 'JG_AGENT_HQ_CURSOR_INVALID')) throw error;
        // A provider that is not installed, or keeps no history, has nothing that could be missed.
        if (!hasErrorCode(error, 'JG_AGENT_HQ_PROVIDER_MISSING', 'JG_AGENT_HQ_CAPABILITY_UNAVAILABLE'))
          this.#page.skipped.push({ provider, nativeId: null, reason: toHqError(error).message });
      }
    }
    return { ...this.#page, nextCursor: null };
  }

  get #isDone(): boolean {
    return (
      this.#page.data.length >= this.#limit || performance.now() > this.#deadline || this.#signal?.aborted === true
    );
  }

  /**
   * Searches one provider. Returns the position at which to go on, or null when the provider has been searched to its
   * end.
   */
  async #inProvider(roots: readonly string[], from: IPosition): Promise<IPosition | null> {
    const { provider, routeId, index: first = 0 } = from;
    const route: IRoute | undefined = routeId
      ? this.#routes.get(routeId)
      : { id: randomUUID(), stops: new Map(), cursor: undefined };
    if (!route) throw new HqError('JG_AGENT_HQ_CURSOR_INVALID', 'That search is no longer kept. Start it again.');
    if (await this.#directory.ask(provider, async (history) => !history.search))
      throw unsupported(provider, 'history-search');
    this.progress.provider = provider;
    while (route.cursor !== null) {
      if (this.#isDone) return { provider, routeId: this.#keep(route) };
      const query = { roots, search: undefined, limit: SESSIONS_AT_ONCE, cursor: route.cursor };
      const page = await this.#directory.list(provider, query).catch((error: unknown): null => {
        if (hasErrorCode(error, 'JG_AGENT_HQ_BUSY')) return null;
        throw error;
      });
      // The provider is still indexing its sessions, and the next page asks again.
      if (!page) return { provider, routeId: this.#keep(route) };
      for (const { nativeId, managedId, name, preview, workspaceRoot, workingDirectory } of page.data)
        route.stops.set(nativeId, { provider, nativeId, managedId, name, preview, workspaceRoot, workingDirectory });
      route.cursor = page.nextCursor;
    }
    for (const [offset, session] of [...route.stops.values()].slice(first).entries()) {
      const place = await this.#inSession(session, offset === 0 ? from.items : undefined);
      if (place) return { provider, routeId: this.#keep(route), index: first + offset, ...place };
      this.progress.searchedSessions++;
    }
    return null;
  }

  #keep(route: IRoute): string {
    keepRecent(this.#routes, route.id, route, KEPT_ROUTES);
    return route.id;
  }

  async #inSession(session: IStop, from: string | undefined): Promise<{ items: string | undefined } | null> {
    const { provider, nativeId, managedId, name, preview, workspaceRoot, workingDirectory = workspaceRoot } = session;
    const { data, skipped } = this.#page;
    const address = { nativeId, workspaceRoot: workingDirectory };
    const saved: ISavedHistory = {
      search: (query) =>
        this.#directory.ask(
          provider,
          async (history, signal) => (await history.search?.(address, query, signal)) ?? { data: [], nextCursor: null },
        ),
      has: async (item) =>
        (await this.#directory.ask(provider, (history, signal) => history.readItem(address, item, signal))) !== null,
    };
    let cursor = from;
    try {
      do {
        if (this.#isDone) return { items: cursor };
        const query = { text: this.#request.text, limit: this.#limit - data.length, cursor };
        const page = await searchWithKeptItems(this.#directory.services.store, managedId, query, saved);
        data.push(...page.data.map((hit) => ({ provider, nativeId, name, preview, workspaceRoot, ...hit })));
        cursor = page.nextCursor ?? undefined;
      } while (cursor);
    } catch (error) {
      if (hasErrorCode(error, 'JG_AGENT_HQ_BUSY')) return { items: cursor };
      skipped.push({ provider, nativeId, reason: toHqError(error).message });
    }
    return null;
  }
}
