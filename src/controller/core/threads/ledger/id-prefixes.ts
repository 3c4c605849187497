import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IHqResult } from '../../../contracts/commands.ts';
import { IS_VISIBLE } from '../../store/visibility.ts';

const MAX_MATCHES = 8;

const ID_COLUMNS = [
  { type: 'thread', table: 'hq_thread', column: 'thread_id' },
  { type: 'action', table: 'hq_action', column: 'id' },
  { type: 'approval', table: 'hq_approval', column: 'id' },
] as const;

/** The threads, actions and approvals whose IDs start with a lowercase prefix. Those outside the allowed roots are left out. */
export function findIds(db: IDatabase, prefix: string): IHqResult<'find-ids'> {
  const data = ID_COLUMNS.flatMap(({ type, table, column }) => {
    // A range can use the column's index, which LIKE cannot. "g" sorts after every character of a UUID.
    const sql = `SELECT ${column} AS id FROM ${table} WHERE ${column} >= ? AND ${column} < ? AND ${IS_VISIBLE} ORDER BY ${column} LIMIT ${MAX_MATCHES}`;
    return db.all<{ id: string }>(sql, prefix, `${prefix}g`).map(({ id }) => ({ type, id }));
  });
  return { data };
}
