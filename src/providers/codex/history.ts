import { z } from 'zod';
import type { IHistoryTurn } from '../../contracts/history.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IPage } from '../../contracts/primitives.ts';
import { isInsideAny } from '../../platform/files.ts';
import { createMatcher } from '../../platform/text-search.ts';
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
import { createItemMatcher, toHit, toStoredItem } from '../stored-items.ts';
import { knownMembers, optionalNumber } from '../wire.ts';
import type { CodexConnection } from './connection.ts';
import { detailOf, resultText } from './detail.ts';
import { ItemSchema, presentItem } from './items.ts';
import { fillPage, type IList, listAll, NO_HISTORY_YET } from './lists.ts';
import { TurnRecord, TurnSchema } from './outcome.ts';
import { readThread, ThreadSchema, toMilliseconds, toStoredSession, whenRefused } from './threads.ts';

/** Allows for a clock that was set back between our record of an input and Codex's. */
const CLOCK_SLACK_MS = 600_000;

const EntrySchema = z.object({ turnId: z.string(), item: ItemSchema, startedAtMs: optionalNumber });
type IEntry = z.infer<typeof EntrySchema>;
const SavedTurnSchema = TurnSchema.extend({ startedAt: optionalNumber, completedAt: optionalNumber });
type ISavedTurn = z.infer<typeof SavedTurnSchema>;

/** Lends a connection to the server that knows this thread best, or with no thread, to any. */
export type IReach = <Value>(
  threadId: string | null,
  signal: AbortSignal,
  use: (connection: CodexConnection) => Promise<Value>,
) => Promise<Value>;

const THREADS: IList<z.infer<typeof ThreadSchema>> = {
  method: 'thread/list',
  row: ThreadSchema,
  // By default Codex leaves out `codex exec` and other model providers, and lists a reverted thread twice.
  params: {
    sortKey: 'updated_at',
    sourceKinds: ['cli', 'vscode', 'exec', 'appServer'],
    modelProviders: [],
    useStateDbOnly: true,
  },
};

function itemsOf(threadId: string, turnId?: string, isOldestFirst?: boolean): IList<IEntry> {
  const params = { threadId, turnId, sortDirection: isOldestFirst ? 'asc' : 'desc' };
  return { method: 'thread/items/list', row: EntrySchema, params };
}

function turnsOf(threadId: string, itemsView: 'notLoaded' | 'summary'): IList<ISavedTurn> {
  return { method: 'thread/turns/list', row: SavedTurnSchema, params: { threadId, itemsView } };
}

function toItem({ turnId, item, startedAtMs = undefined }: IEntry, textLimit: number | null): IStoredItem | null {
  const content = presentItem(item);
  const { id, type: nativeType, clientId: inputId = null } = item;
  return (
    content && toStoredItem({ id, turnId, nativeType, inputId, createdAt: startedAtMs ?? null }, content, textLimit)
  );
}

/** A turn with no recorded end reads as interrupted, even while another process runs it. */
function turnStateOf({ status, completedAt }: ISavedTurn): IHistoryTurn['state'] {
  if (status === 'inProgress') return 'running';
  if (status === 'interrupted') return completedAt === undefined ? 'unknown' : status;
  return status === 'completed' || status === 'failed' ? status : 'unknown';
}

function toTurn(turn: ISavedTurn): IHistoryTurn {
  const [startedAt = null, completedAt = null] = [turn.startedAt, turn.completedAt].map(
    (seconds) => seconds && toMilliseconds(seconds),
  );
  return { id: turn.id, state: turnStateOf(turn), startedAt, completedAt };
}

async function findTurnId(
  connection: CodexConnection,
  threadId: string,
  { inputId, notBefore }: IInputQuery,
): Promise<string | null> {
  for await (const { turnId, item, startedAtMs = notBefore } of listAll(connection, itemsOf(threadId))) {
    if (item.clientId === inputId) return turnId;
    if (startedAtMs < notBefore - CLOCK_SLACK_MS) break;
  }
  return null;
}

/** Reads history through the app-server, which needs no thread loaded for that. */
export class CodexHistory implements IProviderHistory {
  readonly #reach: IReach;

  constructor(reach: IReach) {
    this.#reach = reach;
  }

  /** Codex's own filters are no use here: one leaves out subdirectories, and the other minds letter case. */
  listSessions({ roots, search, ...page }: ISessionQuery, signal: AbortSignal): Promise<IPage<IStoredSession>> {
    const match = search === undefined ? undefined : createMatcher(search);
    return this.#reach(null, signal, (connection) =>
      fillPage(connection, THREADS, { ...page, isSparse: true }, async (thread): Promise<IStoredSession | null> => {
        const session = await toStoredSession(thread);
        const isMatch = !match || match(`${session.name ?? ''}\n${session.preview ?? ''}`);
        return isMatch && isInsideAny(roots, session.workspaceRoot) ? session : null;
      }),
    );
  }

  async readSession(nativeId: string, roots: readonly string[], signal: AbortSignal): Promise<IStoredSession | null> {
    const thread = await this.#reach(nativeId, signal, (connection) => readThread(connection, nativeId));
    const session = thread && !thread.ephemeral ? await toStoredSession(thread) : null;
    return session && isInsideAny(roots, session.workspaceRoot) ? session : null;
  }

  listTurns(
    { nativeId }: ISessionAddress,
    page: IHistoryPageRequest,
    signal: AbortSignal,
  ): Promise<IPage<IHistoryTurn>> {
    return this.#reach(nativeId, signal, (connection) =>
      fillPage(connection, turnsOf(nativeId, 'notLoaded'), page, toTurn),
    );
  }

  listItems({ nativeId }: ISessionAddress, query: IItemQuery, signal: AbortSignal): Promise<IPage<IStoredItem>> {
    const { turnId, kinds, textLimit, isOldestFirst } = query;
    const page = {
      ...query,
      isSparse: kinds !== undefined,
      budget: { bytes: LIMITS.itemPageBytes, weigh: (item: IStoredItem) => Buffer.byteLength(JSON.stringify(item)) },
    };
    return this.#reach(nativeId, signal, (connection) =>
      fillPage(connection, itemsOf(nativeId, turnId, isOldestFirst), page, (entry): IStoredItem | null => {
        const item = toItem(entry, textLimit);
        return item && (kinds?.includes(item.kind) ?? true) ? item : null;
      }),
    );
  }

  async readItem(
    { nativeId: threadId }: ISessionAddress,
    { turnId, nativeItemId }: IItemAddress,
    signal: AbortSignal,
  ): Promise<IStoredDetail | null> {
    const reply = await this.#reach(threadId, signal, (connection) =>
      connection
        .request('thread/items/read', { threadId, turnId, itemIds: [nativeItemId] })
        .catch(whenRefused(NO_HISTORY_YET, { data: [] })),
    );
    const [entry] = z.object({ data: knownMembers(EntrySchema) }).parse(reply).data;
    const item = entry && toItem(entry, null);
    return entry && item ? { item, ...detailOf(entry.item) } : null;
  }

  search(
    { nativeId }: ISessionAddress,
    { text, ...page }: IHistoryPageRequest & { text: string },
    signal: AbortSignal,
  ): Promise<IPage<IStoredHit>> {
    const match = createItemMatcher(text);
    return this.#reach(nativeId, signal, (connection) =>
      fillPage(connection, itemsOf(nativeId), { ...page, isSparse: true }, (entry): IStoredHit | null => {
        const item = toItem(entry, null);
        const excerpt =
          item && item.kind !== 'unsupported' && (match(item) ?? match({ ...item, text: resultText(entry.item) }));
        return item && excerpt ? toHit(item, excerpt) : null;
      }),
    );
  }

  findInput({ nativeId }: ISessionAddress, query: IInputQuery, signal: AbortSignal): Promise<IInputTrace | null> {
    return this.#reach(nativeId, signal, async (connection): Promise<IInputTrace | null> => {
      // Steering names a turn that was there before it, so only its own item shows that it arrived.
      const turnId = query.isSteering || !query.turnId ? await findTurnId(connection, nativeId, query) : query.turnId;
      if (!turnId) return null;
      for await (const turn of listAll(connection, turnsOf(nativeId, 'summary'))) {
        if (turn.id !== turnId) continue;
        const isOver = !['running', 'unknown'].includes(turnStateOf(turn));
        return { turnId, outcome: isOver ? new TurnRecord().finish({ turnId, requestId: null }, turn) : null };
      }
      return null;
    });
  }
}
