// The configuration's side of the store worker.

import type { IDatabase } from '../../../shared/node/sqlite.ts';
import { allRecords, type IFeatureStore } from '../../core/store.ts';

export const CONFIG_TABLES: readonly string[] = [
  'CREATE TABLE hq_project_config (folder TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT',
];

/** What the ledger keeps of the configuration file in one folder. */
export interface ITrustRecord {
  folder: string;
  /** The hash of the commands and rights that a person trusted. */
  trustedDigest: string | null;
  /** Every denial that the file has had since it was last trusted. An agent that edits the file cannot lift one. */
  denials: string[];
}

function listTrustRecords(db: IDatabase): ITrustRecord[] {
  return allRecords(db, 'SELECT record FROM hq_project_config');
}

function saveTrustRecords(db: IDatabase, records: ITrustRecord[]): void {
  for (const record of records)
    db.run('INSERT OR REPLACE INTO hq_project_config VALUES (?, ?)', record.folder, JSON.stringify(record));
}

export const CONFIG_STORE = { operations: { listTrustRecords, saveTrustRecords } } satisfies IFeatureStore;
