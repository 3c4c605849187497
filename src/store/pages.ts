import { createHash } from 'node:crypto';
import { HqError } from '../contracts/errors.ts';
import { LIMITS } from '../contracts/limits.ts';
import type { IPage } from '../contracts/primitives.ts';
import type { IDatabase, ISqlValue } from '../platform/sqlite.ts';

export interface IPageRequest {
  limit?: number | undefined;
  cursor?: string | undefined;
}

/**
 * Reads a page, newest first, by seeking on `position`. A cursor is bound to the query that gave it.
 *
 * @param query Names the read and its filters. It is part of every cursor, so it must not change between releases.
 * @param select Selects `position` and `record`, and ends in a WHERE clause.
 */
export function readPage<Row>(
  db: IDatabase,
  { limit = LIMITS.defaultPageSize, cursor }: IPageRequest,
  query: string,
  select: string,
  values: ISqlValue[],
): IPage<Row> {
  const binding = createHash('sha256')
    .update(JSON.stringify([query, values]))
    .digest('hex')
    .slice(0, 16);
  const position = cursor?.match(/^([0-9a-f]{16})-(\d{1,15})$/);
  if (cursor !== undefined && position?.[1] !== binding) {
    throw new HqError('JG_AGENT_HQ_CURSOR_INVALID', 'The cursor belongs to another query. Start again without it.');
  }
  const rows = db.all<{ position: number; record: string }>(
    `${select} AND position < ? ORDER BY position DESC LIMIT ?`,
    ...values,
    position ? Number(position[2]) : Number.MAX_SAFE_INTEGER,
    limit + 1,
  );
  return {
    data: rows.slice(0, limit).map(({ record }): Row => JSON.parse(record)),
    nextCursor: rows.length > limit ? `${binding}-${rows[limit - 1]?.position}` : null,
  };
}
