import { createHash } from 'node:crypto';
import { HqError } from '../../../shared/base/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IPage } from '../../contracts/primitives.ts';
import type { IPageRequest } from '../../core/index.ts';

/** Pages a list that was read whole. A cursor is bound to the query and to the list's content, so it never joins two versions. */
export function pageOfList<Row>(
  rows: readonly Row[],
  { limit = LIMITS.defaultPageSize, cursor, ...query }: IPageRequest,
): IPage<Row> {
  const content = JSON.stringify(rows);
  if (rows.length > LIMITS.catalogRows || Buffer.byteLength(content) > LIMITS.catalogBytes) {
    throw new HqError(
      'JG_AGENT_HQ_PROVIDER_FAILED',
      `The provider's list is past the limit of ${LIMITS.catalogRows} entries or 1 MiB.`,
    );
  }
  const binding = createHash('sha256').update(JSON.stringify(query)).update(content).digest('hex').slice(0, 16);
  const position = cursor?.match(/^([0-9a-f]{16})-(\d{1,4})$/);
  if (cursor !== undefined && position?.[1] !== binding) {
    throw new HqError(
      'JG_AGENT_HQ_CURSOR_INVALID',
      'The cursor belongs to another query, or the list has changed. Start again without it.',
    );
  }
  const start = Number(position?.[2] ?? 0);
  return {
    data: rows.slice(start, start + limit),
    nextCursor: start + limit < rows.length ? `${binding}-${start + limit}` : null,
  };
}
