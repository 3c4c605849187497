import { dirname } from 'node:path';
import { requireReceipt } from '../actions/ledger/receipts.ts';
import { type IPlace, type IThreadRecord, placeOf, requireThread } from '../actions/ledger/threads.ts';
import { HqError, invalidRequest } from '../contracts/errors.ts';
import type { IPage } from '../contracts/primitives.ts';
import type { IReceiptSummary } from '../contracts/receipts.ts';
import type { IDatabase } from '../platform/sqlite.ts';
import { type IPageRequest, readPage } from '../store/pages.ts';
import { allRecords, getRecord } from '../store/records.ts';
import { IS_VISIBLE } from '../store/visibility.ts';

export interface ITurnChoice {
  threadId: string;
  turnId?: string | undefined;
  actionId?: string | undefined;
}

function readPlace(db: IDatabase, threadId: string): IPlace {
  return placeOf(requireThread(db, threadId));
}

/** Null when no turn is named. */
function findChosenTurn(db: IDatabase, { threadId, turnId, actionId }: ITurnChoice): IReceiptSummary | null {
  if (turnId === undefined && actionId === undefined) return null;
  const sql = `SELECT record FROM hq_action WHERE thread_id = ? AND json_extract(record, '$.turnId') = ?
    AND json_extract(record, '$.commandKind') IN ('message', 'queue', 'thread-compact')`;
  const receipt = actionId ? requireReceipt(db, actionId) : getRecord<IReceiptSummary>(db, sql, threadId, turnId ?? '');
  if (receipt?.threadId !== threadId)
    throw new HqError('JG_AGENT_HQ_NOT_FOUND', `The thread has no turn ${actionId ?? turnId}. See actions.`);
  if ((turnId ?? receipt.turnId) !== receipt.turnId) throw invalidRequest('turnId and actionId name different turns.');
  return receipt;
}

function listWorktrees(db: IDatabase, page: IPageRequest): IPage<IThreadRecord> {
  const select = `SELECT position, record FROM hq_thread WHERE json_extract(record, '$.worktree.isRemoved') = 0 AND ${IS_VISIBLE}`;
  return readPage(db, page, 'worktrees', select, []);
}

/** Each workspace that has had a worktree, with the folder that holds them. */
function listWorktreeFolders(db: IDatabase): { folder: string; workspaceRoot: string }[] {
  const rows = db.all<{ path: string; workspaceRoot: string }>(
    "SELECT json_extract(record, '$.worktree.path') AS path, workspace_root AS workspaceRoot FROM hq_thread WHERE path IS NOT NULL",
  );
  return [...new Map(rows.map(({ path, workspaceRoot }) => [dirname(path), workspaceRoot]))].map(
    ([folder, workspaceRoot]) => ({ folder, workspaceRoot }),
  );
}

function listOldCheckpointed(db: IDatabase, before: number): IPlace[] {
  const sql = `SELECT record FROM hq_thread WHERE state = 'closed' AND json_extract(record, '$.hasCheckpoints')
    AND json_extract(record, '$.updatedAt') < ? AND ${IS_VISIBLE}`;
  return allRecords<IThreadRecord>(db, sql, before).map(placeOf);
}

/** All that this feature runs in the store worker. It has no table of its own. */
export const WORKTREE_OPERATIONS = {
  readPlace,
  findChosenTurn,
  listWorktrees,
  listWorktreeFolders,
  listOldCheckpointed,
};

export type IWorktreeOperations = typeof WORKTREE_OPERATIONS;
