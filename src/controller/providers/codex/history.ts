import type { z } from 'zod';
import { isInsideAny } from '../../../shared/node/files.ts';
import { createMatcher } from '../../../shared/node/text-search.ts';
import type { IHistoryTurn, IIndexProgress } from '../../contracts/history/history.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IPage } from '../../contracts/primitives.ts';
import type { IProviderContext } from '../port-context.ts';
import type {
  IHistoryPageRequest,
  IInputQuery,
  IInputTrace,
  IItemAddress,
  IItemQuery,
  IProviderHistory,
  ISessionAddress,
  ISessionQuery,
  IStoredDetail,
  IStoredHit,
  IStoredItem,
  IStoredSession,
} from '../port-history.ts';
import { createItemMatcher, type IItemContent, toHit, toStoredItem } from '../stored-items.ts';
import { withoutWrappers } from '../wrappers.ts';
import type { Backfill } from './backfill.ts';
import { codexHome } from './cli.ts';
import { detailOf, resultText } from './detail.ts';
import { type IItem, presentItem } from './items.ts';
import { fillPage, type IList, rowsOf } from './lists.ts';
import { TurnRecord } from './outcome.ts';
import { CodexReader, type IReach } from './reader.ts';
import { GAP, type IEntry, toTurn, turnStateOf } from './saved.ts';
import { SavedThreads } from './saved-threads.ts';
import { readThread, ThreadSchema, toStoredSession } from './threads.ts';
import { UnindexedRollouts } from './unindexed.ts';

/** Allows for a clock that was set back between our record of an input and Codex's. */
const CLOCK_SLACK_MS = 600_000;
/** The share of a read's time limit that each wait for indexing may take. A listing can have two. */
const INDEXING_SHARE = 0.25;

/**
 * The `thread/list` request. Without `useStateDbOnly` Codex scans its session files instead of its index, which is slow
 * and lists a reverted thread twice.
 */
function threadList(useStateDbOnly: boolean): IList<z.infer<typeof ThreadSchema>> {
  // By default Codex leaves out `codex exec` and other model providers.
  const sourceKinds = ['cli', 'vscode', 'exec', 'appServer', 'unknown'];
  const params = { sortKey: 'updated_at', sourceKinds, modelProviders: [], useStateDbOnly };
  return { method: 'thread/list', row: ThreadSchema, params };
}

/** Reads history through the app-server, which needs no thread loaded for that. */
export class CodexHistory implements IProviderHistory {
  readonly saved: SavedThreads;
  readonly #reader: CodexReader;
  readonly #backfill: Backfill;
  readonly #unindexed: UnindexedRollouts;
  readonly #budgetMs: number;
  readonly #home: string;
  #isIndexWhole = true;
  #isOwnInput: (inputId: string) => Promise<boolean> = async () => false;

  constructor({ env, timeoutMs }: IProviderContext, backfill: Backfill, reach: IReach) {
    this.#budgetMs = Math.min(timeoutMs, LIMITS.waitMs) * INDEXING_SHARE;
    this.#backfill = backfill;
    this.#home = codexHome(env);
    this.#reader = new CodexReader(reach);
    this.#unindexed = new UnindexedRollouts(env, this.#reader);
    this.saved = new SavedThreads(this.#reader, this.#budgetMs);
  }

  useLedger(isOwnInput: (inputId: string) => Promise<boolean>): void {
    this.#isOwnInput = isOwnInput;
  }

  progress(): Omit<IIndexProgress, 'provider'>[] {
    const bytes = this.#backfill.progress ?? this.#unindexed.progress;
    return bytes ? [{ nativeId: null, ...bytes }] : [];
  }

  /**
   * Lists sessions, and filters them here. Codex's folder filter leaves out subdirectories, and its text filter is
   * case-sensitive.
   */
  async listSessions({ roots, search, ...page }: ISessionQuery): Promise<IPage<IStoredSession>> {
    const match = search === undefined ? undefined : createMatcher(search);
    if (!page.cursor) {
      await this.#backfill.wait(this.#budgetMs);
      this.#isIndexWhole = await this.#unindexed.catchUp(this.#budgetMs);
    }
    const threads = this.#reader.pages(threadList(this.#isIndexWhole));
    return fillPage(threads, { ...page, isSparse: true }, async (thread): Promise<IStoredSession | null> => {
      const session = await toStoredSession(thread, this.#home);
      const isMatch = !match || match(`${session.name ?? ''}\n${session.preview ?? ''}`);
      return isMatch && isInsideAny(roots, session.workspaceRoot) ? session : null;
    });
  }

  async readSession(nativeId: string, roots: readonly string[]): Promise<IStoredSession | null> {
    const thread = await this.#reader.use(nativeId, (connection) => readThread(connection, nativeId));
    const session = thread && !thread.ephemeral ? await toStoredSession(thread, this.#home) : null;
    return session && isInsideAny(roots, session.workspaceRoot) ? session : null;
  }

  listTurns({ nativeId }: ISessionAddress, page: IHistoryPageRequest): Promise<IPage<IHistoryTurn>> {
    return fillPage(this.saved.turns(nativeId, 'notLoaded'), page, toTurn);
  }

  listItems({ nativeId }: ISessionAddress, query: IItemQuery): Promise<IPage<IStoredItem>> {
    const { turnId, kinds, textLimit, isOldestFirst } = query;
    const page = {
      ...query,
      isSparse: kinds !== undefined,
      budget: { bytes: LIMITS.itemPageBytes, weigh: (item: IStoredItem) => Buffer.byteLength(JSON.stringify(item)) },
    };
    return fillPage(this.saved.items(nativeId, turnId, isOldestFirst), page, async (entry) => {
      const item = await this.#toItem(entry, textLimit);
      return item && (kinds?.includes(item.kind) ?? true) ? item : null;
    });
  }

  async readItem({ nativeId }: ISessionAddress, address: IItemAddress): Promise<IStoredDetail | null> {
    const entry = await this.saved.item(nativeId, address);
    const item = entry && (await this.#toItem(entry, null));
    return entry && item ? { item, ...detailOf(entry.item) } : null;
  }

  search(
    { nativeId }: ISessionAddress,
    { text, ...page }: IHistoryPageRequest & { text: string },
  ): Promise<IPage<IStoredHit>> {
    const match = createItemMatcher(text);
    return fillPage(this.saved.items(nativeId), { ...page, isSparse: true }, async (entry) => {
      const item = await this.#toItem(entry, null);
      const excerpt =
        item && item.kind !== 'unsupported' && (match(item) ?? match({ ...item, text: resultText(entry.item) }));
      return item && excerpt ? toHit(item, excerpt) : null;
    });
  }

  async findInput({ nativeId }: ISessionAddress, query: IInputQuery): Promise<IInputTrace | null> {
    // Steering is added to a turn that already exists, so the turn's ID proves nothing. Only the steering's own item
    // shows that it arrived.
    const turnId = query.isSteering || !query.turnId ? await this.#findTurnId(nativeId, query) : query.turnId;
    if (!turnId) return null;
    for await (const turn of rowsOf(this.saved.turns(nativeId, 'summary'))) {
      if (turn.id !== turnId) continue;
      const isOver = !['running', 'unknown'].includes(turnStateOf(turn));
      return { turnId, outcome: isOver ? new TurnRecord().finish({ turnId, requestId: null }, turn) : null };
    }
    return null;
  }

  async #findTurnId(threadId: string, { inputId, notBefore }: IInputQuery): Promise<string | null> {
    for await (const { turnId, item, startedAtMs = notBefore } of rowsOf(this.saved.items(threadId))) {
      if (item.clientId === inputId) return turnId;
      if (startedAtMs < notBefore - CLOCK_SLACK_MS) break;
    }
    return null;
  }

  async #toItem(entry: IEntry, textLimit: number | null): Promise<IStoredItem | null> {
    const { turnId, item, startedAtMs, turnItemIds } = entry;
    const content = await this.#present(item);
    const { id, type: nativeType, clientId: inputId = null } = item;
    const place = { id, turnId, nativeType, inputId, createdAt: startedAtMs ?? null };
    return content && { ...toStoredItem(place, content, textLimit), turnItemIds };
  }

  /**
   * Presents a saved item. An editor's wrappers are removed from a prompt that we did not send, and one that is nothing
   * but context is hidden.
   */
  async #present(item: IItem): Promise<IItemContent | null> {
    if (item.type === GAP) return { kind: 'notice', text: item.text ?? '' };
    if (item.type !== 'userMessage') return presentItem(item);
    const parts = item.content.map((part) => (part.text ? { ...part, text: withoutWrappers(part.text) } : part));
    const isWrapped = parts.some(({ text }, index) => text !== item.content[index]?.text);
    if (!isWrapped || (item.clientId && (await this.#isOwnInput(item.clientId)))) return presentItem(item);
    const content = parts.filter(({ text }) => text !== '');
    return content.length > 0 ? presentItem({ ...item, content }) : null;
  }
}
