import { HqError } from '../../../shared/base/errors.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import type { IDatabase, ISqlValue } from '../../../shared/node/sqlite.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IPage } from '../../contracts/primitives.ts';

export interface IPageRequest {
  limit?: number | undefined;
  cursor?: string | undefined;
}

/**
 * Reads a page, newest first, by seeking on `position`. A cursor is bound to the query that gave it.
 *
 * @param query Names the read and its filters. It is part of every cursor, so it must not change between releases.
 * @param fits Asked for each row in turn. The page ends before the first that does not, unless that is its first.
 */
export function seekPage<Found extends { position: number }, Row>(
  { limit = LIMITS.defaultPageSize, cursor }: IPageRequest,
  query: unknown,
  fetch: (before: number, count: number) => Found[],
  present: (found: Found) => Row,
  fits: (row: Row) => boolean = () => true,
): IPage<Row> {
  const binding = sha256(JSON.stringify(query)).slice(0, 16);
  const position = cursor?.match(/^([0-9a-f]{16})-(\d{1,15})$/);
  if (cursor !== undefined && position?.[1] !== binding) {
    throw new HqError('JG_AGENT_HQ_CURSOR_INVALID', 'The cursor belongs to another query. Start again without it.');
  }
  const found = fetch(position ? Number(position[2]) : Number.MAX_SAFE_INTEGER, limit + 1);
  const data: Row[] = [];
  for (const each of found.slice(0, limit)) {
    const row = present(each);
    if (!fits(row) && data.length > 0) break;
    data.push(row);
  }
  return { data, nextCursor: found.length > data.length ? `${binding}-${found[data.length - 1]?.position}` : null };
}

/**
 * Reads a page of a table's records. `select` is an SQL query for the columns `position` and `record`, and ends in a
 * WHERE clause.
 */
export function readPage<Row>(
  db: IDatabase,
  page: IPageRequest,
  query: string,
  select: string,
  values: ISqlValue[],
): IPage<Row> {
  const sql = `${select} AND position < ? ORDER BY position DESC LIMIT ?`;
  return seekPage(
    page,
    [query, values],
    (before, count) => db.all<{ position: number; record: string }>(sql, ...values, before, count),
    ({ record }): Row => JSON.parse(record),
  );
}
