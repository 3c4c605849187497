import { z } from 'zod';
import type { IPage } from '../../contracts/primitives.ts';
import type { IHistoryPageRequest } from '../port-history.ts';
import { staleCursor } from '../stored-items.ts';
import { optional, textOrNull } from '../wire.ts';
import type { CodexConnection } from './connection.ts';
import { whenRefused, whenUnreadable } from './threads.ts';

/** The most rows that Codex returns in a page, whatever is asked for. */
const NATIVE_PAGE = 100;
/** A page that is still not full after this long is returned as it is. */
const PAGE_MS = 5000;

/** Matches Codex's refusals to read a thread that has had no message, and to list the items of a legacy thread. */
export const NO_HISTORY_YET = /not materialized yet|is not supported yet/;

export interface IList<Row> {
  method: string;
  params: object;
  row: z.ZodType<Row>;
}

/** Gives up to `limit` rows. A row that cannot be understood is undefined, and keeps its place. */
export type IPageSource<Row> = (cursor: string | null, limit: number) => Promise<IPage<Row | undefined>>;

interface IFillRequest<Kept> extends IHistoryPageRequest {
  /** Set when most rows will be filtered out, so that they are fetched in pages of the largest size. */
  isSparse?: boolean;
  /** A size limit. The page ends with the row that reaches it. */
  budget?: { bytes: number; weigh(row: Kept): number };
}

export async function readNativePage<Row>(
  connection: CodexConnection,
  { method, params, row }: IList<Row>,
  cursor: string | null,
  limit: number,
): Promise<IPage<Row | undefined>> {
  const reply = await connection
    .request(method, { ...params, cursor, limit })
    .catch(whenRefused(NO_HISTORY_YET, { data: [] }))
    .catch(whenRefused(/cursor/i, null))
    .catch(whenUnreadable);
  if (reply === null) throw staleCursor();
  return z.object({ data: z.array(optional(row)), nextCursor: textOrNull }).parse(reply);
}

export function listAll<Row>(connection: CodexConnection, list: IList<Row>): AsyncGenerator<Row, void> {
  return rowsOf((cursor, limit) => readNativePage(connection, list, cursor, limit));
}

export async function* rowsOf<Row>(readPage: IPageSource<Row>): AsyncGenerator<Row, void> {
  let cursor: string | null = null;
  do {
    const page: IPage<Row | undefined> = await readPage(cursor, NATIVE_PAGE);
    yield* page.data.filter((row) => row !== undefined);
    cursor = page.nextCursor;
  } while (cursor);
}

/** Makes one page of the rows that `pick` keeps, from as many native pages as that takes. */
export async function fillPage<Row, Kept>(
  readPage: IPageSource<Row>,
  { limit, cursor: first, isSparse, budget }: IFillRequest<Kept>,
  pick: (row: Row) => Kept | null | Promise<Kept | null>,
): Promise<IPage<Kept>> {
  const deadline = performance.now() + PAGE_MS;
  const data: Kept[] = [];
  let bytes = 0;
  let cursor = first ?? null;
  /**
   * Set when a page from Codex had more rows than our page takes. It is then read again at this size, since Codex gives
   * a cursor only for the end of its own page.
   */
  let exactSize: number | undefined;
  while (true) {
    const size = exactSize ?? Math.min(NATIVE_PAGE, isSparse ? NATIVE_PAGE : limit - data.length);
    const page = await readPage(cursor, size);
    const before = { count: data.length, bytes };
    const isFull = (): boolean => data.length >= limit || bytes >= (budget?.bytes ?? Number.POSITIVE_INFINITY);
    let used = 0;
    for (; used < page.data.length && !isFull(); used++) {
      const row = page.data[used];
      const kept = row === undefined ? null : await pick(row);
      if (kept === null) continue;
      data.push(kept);
      bytes += budget?.weigh(kept) ?? 0;
    }
    exactSize = used < page.data.length ? used : undefined;
    if (exactSize !== undefined) [data.length, bytes] = [before.count, before.bytes];
    else if (!page.nextCursor || isFull() || performance.now() > deadline) return { data, nextCursor: page.nextCursor };
    else cursor = page.nextCursor;
  }
}
