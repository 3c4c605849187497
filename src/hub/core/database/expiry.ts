import { WHOLE_HUB } from './engine.ts';
import type { IWrite, Store } from './store.ts';
import { type ITables, timestamp } from './tables.ts';

/** A table with an `expires_at` column. */
export type IExpiringTable = {
  [Name in keyof ITables]: 'expires_at' extends keyof ITables[Name] ? Name : never;
}[keyof ITables];

const CORE_TABLES: readonly IExpiringTable[] = ['devices', 'tickets'];

/** Deletes the expired rows of core's tables and of the given ones, in one transaction. */
export function deleteExpiredRows(store: Store, featureTables: readonly IExpiringTable[]): Promise<void> {
  return store.write(WHOLE_HUB, async ({ db }: IWrite): Promise<void> => {
    for (const table of [...CORE_TABLES, ...featureTables])
      await db.deleteFrom(table).where('expires_at', '<=', timestamp()).execute();
  });
}
