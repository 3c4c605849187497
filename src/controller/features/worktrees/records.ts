import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { IDatabase } from '../../../shared/node/sqlite.ts';
import type { IReceiptSummary } from '../../contracts/threads/receipts.ts';
import type { IWorktreeResult } from '../../contracts/worktrees/delivery.ts';
import type { IFilesChange } from '../../contracts/worktrees/worktrees.ts';
import {
  checkVisible,
  findTurnStarter,
  type IPlace,
  type IThreadRecord,
  listOldCheckpointed,
  listRanInputs,
  listWorkspaces,
  pageOfWorktreeThreads,
  placeOf,
  readBody,
  requireNotHandedOff,
  requireReceipt,
  requireThread,
  saveBody,
  threadsWithFiles,
  withPredecessors,
} from '../../core/store.ts';
import { PLACE_OPERATIONS } from './place-records.ts';

export interface ITurnChoice {
  threadId: string;
  turnId?: string | undefined;
  actionId?: string | undefined;
}

/** Finds the receipt of the turn that a request names. Null when it names none. */
function findChosenTurn(db: IDatabase, { threadId, turnId, actionId }: ITurnChoice): IReceiptSummary | null {
  if (turnId === undefined && actionId === undefined) return null;
  const ids = withPredecessors(db, threadId).map(({ id }) => id);
  const receipt = actionId
    ? requireReceipt(db, actionId)
    : ids.map((id) => findTurnStarter(db, id, turnId ?? '')).find(Boolean);
  if (!receipt || !ids.includes(receipt.threadId ?? ''))
    throw new HqError('JG_AGENT_HQ_NOT_FOUND', `The thread has no turn ${actionId ?? turnId}. See actions.`);
  if ((turnId ?? receipt.turnId) !== receipt.turnId) throw invalidRequest('turnId and actionId name different turns.');
  return receipt;
}

/**
 * Where a thread's files are, plus what is needed to move its worktree, or to recreate the thread if the state root is
 * lost.
 */
export interface IPlaceRecord extends IPlace {
  provider: string;
  /**
   * The folders in which the thread's worktree or workspace was before it moved. Its CLI may have filed history under
   * those.
   */
  formerFolders: string[];
}

function toPlaceRecord(thread: IThreadRecord): IPlaceRecord {
  return { ...placeOf(thread), provider: thread.provider, formerFolders: thread.internal.formerFolders ?? [] };
}

function readPlace(db: IDatabase, threadId: string): IPlaceRecord {
  return toPlaceRecord(requireThread(db, threadId));
}

/** Like `readPlace`, but throws for a thread whose files are now another's. */
function readOwnPlace(db: IDatabase, threadId: string): IPlaceRecord {
  requireNotHandedOff(db, requireThread(db, threadId));
  return readPlace(db, threadId);
}

/** The IDs of the inputs that ran on a thread's files, those of the threads that handed it the work included, newest first. */
function listInputsOfWork(db: IDatabase, threadId: string): string[] {
  return withPredecessors(db, threadId).flatMap(({ id }) => listRanInputs(db, id));
}

function saveWorktreeResult(db: IDatabase, { actionId, result }: { actionId: string; result: IWorktreeResult }): void {
  saveBody(db, actionId, 'worktree-result', result);
}

function readWorktreeResult(db: IDatabase, actionId: string): IWorktreeResult {
  checkVisible(db, requireReceipt(db, actionId).threadId);
  const result = readBody(db, actionId, 'worktree-result');
  if (!result) throw new HqError('JG_AGENT_HQ_NOT_FOUND', `Action ${actionId} has no such result. See its receipt.`);
  return result;
}

function listPlaces(db: IDatabase): IPlaceRecord[] {
  return threadsWithFiles(db).map(toPlaceRecord);
}

/** Saves a change's preview before the change begins, so that it is known after a crash too. */
function saveFilesChange(db: IDatabase, { actionId, change }: { actionId: string; change: IFilesChange }): void {
  saveBody(db, actionId, 'files-change', change);
}

/** Defaults for the fields that a change stored by an earlier version lacks. */
const LATER_FIELDS: Record<IFilesChange['kind'], object> = {
  'worktree-merge': { warnings: [], historyOnly: [], isSquash: false },
  'thread-undo': { warnings: [], subject: 'a turn', skipped: [] },
  'worktree-remove': { warnings: [], caches: [] },
};

function readFilesChange(db: IDatabase, actionId: string): IFilesChange {
  const { threadId, delivery } = requireReceipt(db, actionId);
  checkVisible(db, threadId);
  const change = delivery === 'failed' ? null : readBody(db, actionId, 'files-change');
  if (!change)
    throw new HqError(
      'JG_AGENT_HQ_NOT_FOUND',
      `Action ${actionId} has no record of a merge, an undo or a removal. See its receipt.`,
    );
  return { ...LATER_FIELDS[change.kind], ...change };
}

/** The operations that this feature runs in the store worker. It has no table of its own. */
export const WORKTREE_OPERATIONS = {
  readPlace,
  findChosenTurn,
  listWorktrees: pageOfWorktreeThreads,
  listPlaces,
  listWorkspaces,
  listRanInputs: listInputsOfWork,
  readOwnPlace,
  saveWorktreeResult,
  readWorktreeResult,
  saveFilesChange,
  readFilesChange,
  listOldCheckpointed,
  ...PLACE_OPERATIONS,
};

export type IWorktreeOperations = typeof WORKTREE_OPERATIONS;
