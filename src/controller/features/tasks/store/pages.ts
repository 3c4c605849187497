import { printableJson } from '../../../../shared/base/text.ts';
import type { IDatabase, ISqlValue } from '../../../../shared/node/sqlite.ts';
import { COLLABORATION_LIMITS } from '../../../contracts/limits.ts';
import type { IPage } from '../../../contracts/primitives.ts';
import type { IActor } from '../../../contracts/tasks/values.ts';
import { type IPageRequest, seekPage } from '../../../core/store.ts';
import type { Rows } from './rows.ts';

/** The bytes of a response that its rows may take. */
const ROW_BYTES = COLLABORATION_LIMITS.responseBytes - 2048;

export interface IAsker {
  db: IDatabase;
  actor: IActor;
}

/** A page that fits one response, with a cursor that fits only this actor and these filters. */
export function boundedPage<Found extends { position: number }, Row>(
  { actor }: IAsker,
  { limit, cursor, ...query }: IPageRequest,
  fetch: (before: number, count: number) => Found[],
  present: (found: Found) => Row,
  bytes: number = ROW_BYTES,
): IPage<Row> {
  let room = bytes;
  const fits = (row: Row): boolean => {
    room -= Buffer.byteLength(printableJson(row)) + 1;
    return room >= 0;
  };
  return seekPage({ limit, cursor }, [actor, query], fetch, present, fits);
}

/** `filters` are by column. One whose value is undefined is left out. */
export function listRows<Row extends object, Shown>(
  asker: IAsker,
  command: IPageRequest,
  rows: Rows<Row>,
  filters: Record<string, ISqlValue | undefined>,
  present: (row: Row) => Shown,
): IPage<Shown> {
  const given = Object.entries(filters).filter((entry): entry is [string, ISqlValue] => entry[1] !== undefined);
  const conditions = given.map(([column, value]) => (value === null ? `${column} IS NULL` : `${column} = ?`));
  const values = given.flatMap(([, value]) => (value === null ? [] : [value]));
  const sql = `SELECT position, record FROM ${rows.table} WHERE ${conditions.join(' AND ')} AND position < ?
    ORDER BY position DESC LIMIT ?`;
  return boundedPage(
    asker,
    command,
    (before, count) => asker.db.all<{ position: number; record: string }>(sql, ...values, before, count),
    ({ record }) => present(JSON.parse(record)),
  );
}
