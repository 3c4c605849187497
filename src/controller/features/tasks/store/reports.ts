import { HqError } from '../../../../shared/base/errors.ts';
import { cutUtf8, fitUtf8 } from '../../../../shared/base/text.ts';
import { sha256 } from '../../../../shared/node/hash.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { COLLABORATION_LIMITS as LIMITS } from '../../../contracts/limits.ts';
import type { ICollaborationCommand } from '../../../contracts/tasks/commands.ts';
import type { IReport, IReportPage } from '../../../contracts/tasks/records.ts';
import type { IAccess } from './access.ts';
import { REPORTS } from './rows.ts';

const CONTEXT_BYTES = 120;
/** The bytes of a response that a report's text may take, once it is escaped as JSON. */
const TEXT_BYTES = LIMITS.responseBytes - 4096;

export function storeReport(
  db: IDatabase,
  fields: Omit<IReport, 'byteCount' | 'sha256' | 'createdAt'>,
  text: string,
): IReport {
  const bytes = Buffer.from(text);
  // Some drivers bind an empty buffer as NULL.
  db.run("INSERT INTO hq_report_body VALUES (?, coalesce(?, x''))", fields.id, bytes);
  return REPORTS.save(db, { ...fields, byteCount: bytes.length, sha256: sha256(bytes), createdAt: Date.now() });
}

function readBytes(db: IDatabase, reportId: string, offset: number, length: number): Uint8Array {
  const sql = 'SELECT substr(body, ?, ?) AS part FROM hq_report_body WHERE report_id = ?';
  return db.get<{ part: Uint8Array | null }>(sql, offset + 1, length, reportId)?.part ?? new Uint8Array();
}

export function reportStart(db: IDatabase, reportId: string, bytes: number): string {
  return cutUtf8(readBytes(db, reportId, 0, bytes), bytes);
}

/** The text around a phrase. SQLite folds only ASCII, so where it cannot find the phrase, this is the report's start. */
export function excerptAround(db: IDatabase, reportId: string, phrase: string): string {
  const sql =
    'SELECT instr(CAST(lower(body) AS BLOB), CAST(lower(?) AS BLOB)) AS at FROM hq_report_body WHERE report_id = ?';
  const at = db.get<{ at: number | null }>(sql, phrase, reportId)?.at ?? 0;
  const bytes = readBytes(
    db,
    reportId,
    Math.max(0, at - 1 - CONTEXT_BYTES),
    Buffer.byteLength(phrase) + 2 * CONTEXT_BYTES,
  );
  const firstWhole = bytes.findIndex((byte) => (byte & 0xc0) !== 0x80);
  return cutUtf8(bytes.subarray(firstWhole), bytes.length);
}

export function readReport({ db, actor, task }: IAccess, command: ICollaborationCommand<'report-read'>): IReportPage {
  const { reportId, cursor, maxBytes = LIMITS.reportPageBytes } = command;
  const report = REPORTS.require(db, task.id, reportId);
  const cursorAt = (offset: number): string =>
    `${sha256(JSON.stringify([actor, reportId, report.sha256, offset])).slice(0, 16)}-${offset}`;
  const offsetBytes = Number(cursor?.split('-')[1] ?? 0);
  if (cursor !== undefined && cursor !== cursorAt(offsetBytes))
    throw new HqError('JG_AGENT_HQ_CURSOR_INVALID', 'The cursor belongs to another reading. Start again without it.');
  const text = fitUtf8(readBytes(db, reportId, offsetBytes, maxBytes), TEXT_BYTES);
  const end = offsetBytes + Buffer.byteLength(text);
  return { report, text, offsetBytes, nextCursor: end < report.byteCount ? cursorAt(end) : null };
}
