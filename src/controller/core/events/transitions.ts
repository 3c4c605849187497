// Reads the journal's `session-state-changed` events, using an SQL index that covers only those events.

import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { IHqRequest, IHqResult } from '../../contracts/commands.ts';
import type { ISessionTransition } from '../../contracts/history/sessions.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { IS_VISIBLE } from '../store/visibility.ts';

const IS_TRANSITION = "json_extract(record, '$.type') = 'session-state-changed'";

export const TRANSITION_INDEX: string = `CREATE INDEX hq_event_transition ON hq_event (sequence) WHERE ${IS_TRANSITION}`;

export function listTransitions(
  db: IDatabase,
  { afterSequence = 0, limit = LIMITS.defaultPageSize }: IHqRequest<'session-states'>,
): IHqResult<'session-states'> {
  const rows = db.all<{ sequence: number; record: string }>(
    `SELECT sequence, record FROM hq_event INDEXED BY hq_event_transition
     WHERE ${IS_TRANSITION} AND sequence > ? AND ${IS_VISIBLE} ORDER BY sequence LIMIT ?`,
    afterSequence,
    limit + 1,
  );
  const data = rows.slice(0, limit).map(({ sequence, record }): ISessionTransition => {
    const { type: _type, ...transition } = JSON.parse(record);
    return { sequence, ...transition };
  });
  return { data, hasMore: rows.length > limit };
}
