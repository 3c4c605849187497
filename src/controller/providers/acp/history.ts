import { keepRecent } from '../../../shared/base/recent.ts';
import { isInsideAny, realPathOf } from '../../../shared/node/files.ts';
import { createMatcher } from '../../../shared/node/text-search.ts';
import type { IHistoryTurn } from '../../contracts/history/history.ts';
import { type IPage, NativeIdSchema } from '../../contracts/primitives.ts';
import { unsupported } from '../capabilities.ts';
import type {
  IHistoryPageRequest,
  IItemAddress,
  IItemQuery,
  IProviderHistory,
  ISessionAddress,
  ISessionQuery,
  IStoredDetail,
  IStoredItem,
  IStoredSession,
} from '../port-history.ts';
import { staleCursor, toStoredItem } from '../stored-items.ts';
import { type IHandshake, SessionListSchema } from './frames.ts';
import { type IOpening, readTranscript } from './opening.ts';
import type { ISavedEntry, Transcript } from './transcript.ts';

/**
 * How long a read of history is cached. Each read starts a process, which takes seconds, so later pages reuse its
 * result.
 */
const KEEP_MS = 60_000;
const FRESH_MS = 3000;
const KEPT = 4;
const MAX_SESSIONS = 4096;

export interface IHistorySource {
  name: string;
  handshake(signal: AbortSignal): Promise<IHandshake>;
  /** Runs `read` on a new process of the agent, which gets no prompt and no MCP server. */
  withReader<Value>(cwd: string, signal: AbortSignal, read: (opening: IOpening) => Promise<Value>): Promise<Value>;
}

/** A cache of recent reads that callers share. Each caller says how old a result it accepts. */
class RecentReads<Value> {
  readonly #reads = new Map<string, { value: Promise<Value>; endedAt: number }>();

  get(key: string, maxAgeMs: number, read: () => Promise<Value>): Promise<Value> {
    const known = this.#reads.get(key);
    if (known && performance.now() - known.endedAt < maxAgeMs) return known.value;
    const entry = { value: read(), endedAt: Number.POSITIVE_INFINITY };
    const forget = (): boolean => this.#reads.get(key) === entry && this.#reads.delete(key);
    keepRecent(this.#reads, key, entry, KEPT);
    entry.value.then((): void => {
      entry.endedAt = performance.now();
      setTimeout(forget, KEEP_MS).unref();
    }, forget);
    return entry.value;
  }

  clear(): void {
    this.#reads.clear();
  }
}

/** A cursor is the key of the last row given, so that rows which are added meanwhile shift nothing. */
function pageOf<Row>(rows: Row[], keyOf: (row: Row) => string, { limit, cursor }: IHistoryPageRequest): IPage<Row> {
  const start = cursor === undefined ? 0 : rows.findIndex((row) => keyOf(row) === cursor) + 1;
  if (cursor !== undefined && start === 0) throw staleCursor();
  const data = rows.slice(start, start + limit);
  const last = start + limit < rows.length ? data.at(-1) : undefined;
  return { data, nextCursor: last ? keyOf(last) : null };
}

function toItem(entry: ISavedEntry, textLimit: number | null): IStoredItem {
  const { id, turnId, createdAt, kind } = entry;
  // Only a turn that we sent ourselves has a creation time, and its turn ID is the ID of its action.
  const place = { id, turnId, createdAt, nativeType: kind, inputId: createdAt === null ? null : turnId };
  return toStoredItem(place, entry, textLimit);
}

async function listFrom({ connection }: IOpening, roots: readonly string[]): Promise<IStoredSession[]> {
  const found = new Map<string, IStoredSession>();
  // Sessions are listed with no filter and then for each root. A `cwd` filter matches one folder exactly, and without
  // one an agent may list only the project that it runs in.
  for (const filter of [{}, ...roots.map((cwd) => ({ cwd }))]) {
    const cursors = new Set<string>();
    let cursor: string | undefined;
    do {
      const answer = await connection.ask('session/list', { ...filter, cursor }, 'to list sessions');
      const { sessions, nextCursor } = SessionListSchema.parse(answer);
      for (const { sessionId: nativeId, cwd, title = null, updatedAt = '' } of sessions) {
        const workspaceRoot = await realPathOf(cwd);
        if (!isInsideAny(roots, workspaceRoot) || !NativeIdSchema.safeParse(nativeId).success) continue;
        const unknown = { preview: null, state: 'unknown', lineage: null, createdAt: null } as const;
        found.set(nativeId, {
          ...unknown,
          nativeId,
          workspaceRoot,
          name: title,
          isReadable: true,
          updatedAt: Date.parse(updatedAt) || 0,
        });
      }
      // A page may be empty and still have a successor. A cursor that repeats is dropped, since the listing would never
      // end.
      cursor = nextCursor !== undefined && !cursors.has(nextCursor) ? nextCursor : undefined;
      if (cursor !== undefined) cursors.add(cursor);
    } while (cursor !== undefined && found.size < MAX_SESSIONS);
  }
  return [...found.values()].sort((a, b) => b.updatedAt - a.updatedAt);
}

/** An agent's history, from `session/list` and `session/load`. Neither gives the ID under which a message was sent. */
export class AcpHistory implements IProviderHistory {
  readonly needsOnlyAddress = true;
  /** The open sessions. Loading one a second time could disturb what its agent saves. */
  readonly open: Set<{ nativeId: string; transcript: Transcript | undefined }> = new Set();
  readonly #source: IHistorySource;
  readonly #lists = new RecentReads<IStoredSession[]>();
  readonly #transcripts = new RecentReads<Transcript>();

  constructor(source: IHistorySource) {
    this.#source = source;
  }

  /** Clears the cached reads. It is called when one of our sessions has changed. */
  forget(): void {
    this.#lists.clear();
    this.#transcripts.clear();
  }

  async listSessions(query: ISessionQuery, signal: AbortSignal): Promise<IPage<IStoredSession>> {
    const sessions = await this.#list(query.roots, query.cursor ? KEEP_MS : FRESH_MS, signal);
    if (!sessions) throw unsupported(this.#source.name, 'listing its sessions', 'See managed-threads.');
    const match = query.search === undefined ? undefined : createMatcher(query.search);
    const wanted = sessions.filter(({ name }) => !match || match(name ?? '') !== null);
    return pageOf(wanted, ({ nativeId }) => nativeId, query);
  }

  async readSession(nativeId: string, roots: readonly string[], signal: AbortSignal): Promise<IStoredSession | null> {
    const find = async (maxAgeMs: number): Promise<IStoredSession | undefined> =>
      (await this.#list(roots, maxAgeMs, signal))?.find((session) => session.nativeId === nativeId);
    return (await find(KEEP_MS)) ?? (await find(FRESH_MS)) ?? null;
  }

  async listTurns(
    session: ISessionAddress,
    page: IHistoryPageRequest,
    signal: AbortSignal,
  ): Promise<IPage<IHistoryTurn>> {
    const { turns } = await this.#transcript(session, signal);
    return pageOf([...turns.values()].reverse(), ({ id }) => id, page);
  }

  async listItems(session: ISessionAddress, query: IItemQuery, signal: AbortSignal): Promise<IPage<IStoredItem>> {
    const { turnId, kinds, textLimit, isOldestFirst } = query;
    const entries = (await this.#transcript(session, signal))
      .entries()
      .filter((entry) => (turnId ?? entry.turnId) === entry.turnId && (kinds?.includes(entry.kind) ?? true));
    const keyOf = (entry: ISavedEntry): string => `${entry.turnId} ${entry.position}`;
    const { data, nextCursor } = pageOf(isOldestFirst ? entries : entries.reverse(), keyOf, query);
    return { data: data.map((entry) => toItem(entry, textLimit)), nextCursor };
  }

  async readItem(
    session: ISessionAddress,
    { turnId, nativeItemId }: IItemAddress,
    signal: AbortSignal,
  ): Promise<IStoredDetail | null> {
    const entries = (await this.#transcript(session, signal)).entries();
    const entry = entries.find((each) => each.turnId === turnId && each.id === nativeItemId);
    if (!entry) return null;
    const { command = null, tool = null, diffs = [], images = [] } = entry;
    return { item: toItem(entry, null), command, tool, files: diffs, images };
  }

  async #list(roots: readonly string[], maxAgeMs: number, signal: AbortSignal): Promise<IStoredSession[] | null> {
    const source = this.#source;
    if (!(await source.handshake(signal)).agentCapabilities?.sessionCapabilities?.list) return null;
    return this.#lists.get(roots.join('\0'), maxAgeMs, () =>
      source.withReader(roots[0] ?? '/', signal, (opening) => listFrom(opening, roots)),
    );
  }

  async #transcript({ nativeId, workspaceRoot }: ISessionAddress, signal: AbortSignal): Promise<Transcript> {
    const load = (opening: IOpening): Promise<Transcript> => readTranscript(opening, nativeId);
    return (
      [...this.open].find((each) => each.nativeId === nativeId)?.transcript ??
      this.#transcripts.get(nativeId, KEEP_MS, () => this.#source.withReader(workspaceRoot, signal, load))
    );
  }
}
