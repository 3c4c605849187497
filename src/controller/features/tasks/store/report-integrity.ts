import { sha256 } from '../../../../shared/node/hash.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { hasTable } from '../../../core/store.ts';

interface IStoredReport {
  position: number;
  key: string;
  hash: string;
  body: Uint8Array | null;
}

/** Checks each report's body against its recorded hash, reading one at a time. An older database has no reports. */
export function* verifyReports(db: IDatabase): Generator<{ reportId: string; isIntact: boolean }, void> {
  if (!hasTable(db, 'hq_report')) return;
  const sql = `SELECT position, key, json_extract(record, '$.sha256') AS hash, body FROM hq_report
    LEFT JOIN hq_report_body ON report_id = key WHERE position > ? ORDER BY position LIMIT 1`;
  for (let report = db.get<IStoredReport>(sql, 0); report; report = db.get<IStoredReport>(sql, report.position))
    yield { reportId: report.key, isIntact: sha256(report.body ?? '') === report.hash };
}
