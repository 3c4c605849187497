import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { IPage } from '../../contracts/primitives.ts';
import type { IReceiptSummary } from '../../contracts/threads/receipts.ts';
import type { IFilesChange } from '../../contracts/worktrees/worktrees.ts';
import { type IPageRequest, readPage } from '../../core/store/pages.ts';
import { allRecords, getRecord } from '../../core/store/records.ts';
import { IS_VISIBLE } from '../../core/store/visibility.ts';
import { requireReceipt } from '../../core/threads/ledger/receipts.ts';
import {
  checkVisible,
  type IPlace,
  type IThreadRecord,
  placeOf,
  requireThread,
} from '../../core/threads/ledger/threads.ts';
import { PLACE_OPERATIONS } from './place-records.ts';

export interface ITurnChoice {
  threadId: string;
  turnId?: string | undefined;
  actionId?: string | undefined;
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

/** A thread's place, with what a note or a migration needs besides. */
export interface IPlaceRecord extends IPlace {
  provider: string;
  /** Where its worktree, or its workspace, was before it moved. Its CLI may have filed history under those. */
  formerFolders: string[];
}

function toPlaceRecord(thread: IThreadRecord): IPlaceRecord {
  return { ...placeOf(thread), provider: thread.provider, formerFolders: thread.internal.formerFolders ?? [] };
}

function readPlace(db: IDatabase, threadId: string): IPlaceRecord {
  return toPlaceRecord(requireThread(db, threadId));
}

/** Every thread with a worktree, with checkpoints or with a former folder, whatever its workspace. */
function listPlaces(db: IDatabase): IPlaceRecord[] {
  const sql = `SELECT record FROM hq_thread WHERE json_extract(record, '$.hasCheckpoints')
    OR json_extract(record, '$.worktree.path') IS NOT NULL OR json_extract(record, '$.internal.formerFolders') IS NOT NULL`;
  return allRecords<IThreadRecord>(db, sql).map(toPlaceRecord);
}

function listWorkspaces(db: IDatabase): string[] {
  return db.all<{ path: string }>('SELECT DISTINCT workspace_root AS path FROM hq_thread').map(({ path }) => path);
}

/** The IDs of the inputs that reached the agent or may have, newest first. */
function listRanInputs(db: IDatabase, threadId: string): string[] {
  const sql = `SELECT id FROM hq_action WHERE thread_id = ? AND json_extract(record, '$.commandKind') IN ('message', 'queue')
    AND json_extract(record, '$.delivery') IN ('acknowledged', 'uncertain') ORDER BY position DESC`;
  return db.all<{ id: string }>(sql, threadId).map(({ id }) => id);
}

/** Saved before the change begins, so that it is known after a crash too. */
function saveFilesChange(db: IDatabase, { actionId, change }: { actionId: string; change: IFilesChange }): void {
  db.run("INSERT INTO hq_action_body VALUES (?, 'files-change', ?)", actionId, JSON.stringify(change));
}

function readFilesChange(db: IDatabase, actionId: string): IFilesChange {
  const { threadId, delivery } = requireReceipt(db, actionId);
  checkVisible(db, threadId);
  const sql = "SELECT record FROM hq_action_body WHERE action_id = ? AND part = 'files-change'";
  const change = delivery === 'failed' ? undefined : getRecord<IFilesChange>(db, sql, actionId);
  if (!change)
    throw new HqError(
      'JG_AGENT_HQ_NOT_FOUND',
      `Action ${actionId} has no record of a merge, an undo or a removal. See its receipt.`,
    );
  return change;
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
  listPlaces,
  listWorkspaces,
  listRanInputs,
  saveFilesChange,
  readFilesChange,
  listOldCheckpointed,
  ...PLACE_OPERATIONS,
};

export type IWorktreeOperations = typeof WORKTREE_OPERATIONS;
