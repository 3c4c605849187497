// Looks for an ID in the database of a controller that is stopped.

import { existsSync } from 'node:fs';
import { openDatabase } from '../../shared/node/sqlite.ts';
import { findIds, hideThreads } from '../core/store.ts';
import { statePaths } from '../system/state-root.ts';

/** Whether a thread, an action or an approval in this state root has an ID that starts with `prefix`. It changes no data. */
export async function hasStoredId(stateRoot: string, prefix: string): Promise<boolean> {
  const { database } = statePaths(stateRoot);
  if (!existsSync(database)) return false;
  const db = await openDatabase(database);
  try {
    hideThreads(db, []);
    return findIds(db, prefix).data.length > 0;
  } finally {
    db.close();
  }
}
