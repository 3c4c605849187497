// Carries out a request once for its ID.

import { conflict } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';

export interface IRequestIdentity {
  id: string;
  /** A keyed hash of the request, which tells a retry from a conflict. */
  digest: string;
}

/** What the first request with this ID returned. Undefined if there was none. It throws if that one had other content. */
export function findEarlier<Value>(db: IDatabase, { id, digest }: IRequestIdentity): Value | undefined {
  const row = db.get<{ digest: string; record: string }>('SELECT digest, record FROM hq_job_request WHERE id = ?', id);
  if (row && row.digest !== digest) throw conflict(`The ID ${id} was already used with other content. Use a new ID.`);
  return row && JSON.parse(row.record);
}

export function once<Value>(db: IDatabase, identity: IRequestIdentity, change: () => Value): Value {
  const earlier = findEarlier<Value>(db, identity);
  if (earlier !== undefined) return earlier;
  const value = change();
  db.run('INSERT INTO hq_job_request VALUES (?, ?, ?)', identity.id, identity.digest, JSON.stringify(value));
  return value;
}
