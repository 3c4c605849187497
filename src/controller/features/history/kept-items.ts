// Merges kept items into a session's saved history. A kept item is one that the CLI does not save, and that the ledger
// stores instead.

import type { IPage } from '../../contracts/primitives.ts';
import type { IKeptItem } from '../../core/index.ts';
import type {
  IHistoryPageRequest,
  IItemAddress,
  IItemQuery,
  IStoredDetail,
  IStoredHit,
  IStoredItem,
} from '../../providers/port-history.ts';
import { createItemMatcher, toHit, toStoredItem } from '../../providers/stored-items.ts';
import type { IHistoryServices } from './services.ts';

type IStore = IHistoryServices['store'];

/**
 * The kinds of item that the ledger may store because a CLI does not save them. A page of other kinds needs no merging.
 */
const KEPT_KINDS: readonly unknown[] = ['agent-message', 'question', 'todo-list', 'notice', 'command', 'tool'];

function toItem(
  { id, kind, text, outcome = null, after, createdAt }: IKeptItem,
  textLimit: number | null,
): IStoredItem {
  const place = { id, turnId: after.turnId, createdAt, nativeType: 'unsaved', inputId: null };
  return toStoredItem(place, { kind, text, outcome }, textLimit);
}

export async function readKeptDetail(
  store: IStore,
  { turnId, nativeItemId }: IItemAddress,
): Promise<IStoredDetail | null> {
  const kept = (await store.call('readKeptItems', { turnIds: [turnId] })).find(({ id }) => id === nativeItemId);
  return kept ? { item: toItem(kept, null), command: null, tool: null, files: [], images: [] } : null;
}

async function merge(store: IStore, saved: IStoredItem[], query: IItemQuery): Promise<IStoredItem[]> {
  const kept = await store.call('readKeptItems', { turnIds: [...new Set(saved.map(({ turnId }) => turnId))] });
  const savedIds = new Set(saved.map(({ id }) => id));
  return saved.flatMap((item): IStoredItem[] => {
    // An item from the ledger goes after the saved item that it followed or, if no saved item has that ID, at the end
    // of its turn.
    const follows = ({ turnId, nativeItemId }: IItemAddress): boolean =>
      nativeItemId === item.id || (turnId === item.turnId && item.turnItemIds?.includes(nativeItemId) === false);
    const following = kept.filter(({ id, after }) => follows(after) && !savedIds.has(id));
    const group = [item, ...following.map((each) => toItem(each, query.textLimit))];
    return query.isOldestFirst ? group : group.reverse();
  });
}

/**
 * Reads a page of the CLI's history through `listSaved`, and merges in the items that only the ledger stores. Those can
 * push a page past its limit, so a cursor is the ID of the last item given, if the provider's page has more, and then
 * the provider's own cursor.
 */
export async function listWithKeptItems(
  store: IStore,
  threadId: string | undefined,
  query: IItemQuery,
  listSaved: (query: IItemQuery) => Promise<IPage<IStoredItem>>,
): Promise<IPage<IStoredItem>> {
  const { kinds, limit } = query;
  const [, lastId = '', savedCursor = ''] = query.cursor?.match(/^(.*)\n([\s\S]*)$/) ?? [];
  // Read items of every kind, since an item from the ledger is placed after a saved one, which the filter might leave
  // out.
  const needsEveryKind =
    threadId !== undefined &&
    kinds?.some((kind) => KEPT_KINDS.includes(kind)) === true &&
    (await store.call('hasKeptItems', threadId));
  const page = await listSaved({
    ...query,
    cursor: savedCursor || undefined,
    kinds: needsEveryKind ? undefined : kinds,
  });
  const wanted = (await merge(store, page.data, query)).filter(({ kind }) => kinds?.includes(kind) ?? true);
  const rest = wanted.slice(wanted.findIndex(({ id }) => id === lastId) + 1);
  const data = rest.slice(0, limit);
  if (rest.length > limit) return { data, nextCursor: `${data.at(-1)?.id}\n${savedCursor}` };
  const nextCursor = page.nextCursor && `\n${page.nextCursor}`;
  if (data.length > 0 || !nextCursor || page.data.length === 0) return { data, nextCursor };
  return listWithKeptItems(store, threadId, { ...query, cursor: nextCursor }, listSaved);
}

/**
 * Starts a search's cursor once the CLI's saved items are done and the items that only the ledger stores are next. The
 * number of hits already given among those follows it.
 */
const KEPT_STAGE = '\nkept ';

/** How a search reads one session's saved history. */
export interface ISavedHistory {
  search(query: IHistoryPageRequest & { text: string }): Promise<IPage<IStoredHit>>;
  has(item: IItemAddress): Promise<boolean>;
}

/**
 * A page of hits among the items that a session's CLI saved and, after those, among the items that only the ledger
 * stores.
 */
export async function searchWithKeptItems(
  store: IStore,
  threadId: string | null,
  query: IHistoryPageRequest & { text: string },
  saved: ISavedHistory,
): Promise<IPage<IStoredHit>> {
  const { text, limit, cursor } = query;
  if (threadId === null) return saved.search(query);
  if (!cursor?.startsWith(KEPT_STAGE)) {
    const { data, nextCursor } = await saved.search(query);
    return { data, nextCursor: nextCursor ?? ((await store.call('hasKeptItems', threadId)) ? `${KEPT_STAGE}0` : null) };
  }
  const match = createItemMatcher(text);
  const start = Number(cursor.slice(KEPT_STAGE.length));
  const matching = (await store.call('readKeptItems', { threadId })).filter(match).reverse();
  const data: IStoredHit[] = [];
  for (const item of matching.slice(start, start + limit))
    if (await saved.has(item.after)) data.push(toHit(toItem(item, 0), match(item) ?? ''));
  return { data, nextCursor: start + limit < matching.length ? `${KEPT_STAGE}${start + limit}` : null };
}
