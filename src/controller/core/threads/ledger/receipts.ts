import { HqError } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IPreparedInput } from '../../../contracts/threads/inputs.ts';
import { isSteeringUnread } from '../../../contracts/threads/receipt-state.ts';
import type { IActionReceipt, IReceiptSummary, ITurnResult } from '../../../contracts/threads/receipts.ts';
import type { IJsonSchema } from '../../../contracts/threads/settings.ts';
import type { IWorktreeResult } from '../../../contracts/worktrees/delivery.ts';
import type { IFilesChange } from '../../../contracts/worktrees/worktrees.ts';
import { appendEvent, journalHead } from '../../events/journal.ts';
import { allRecords, getRecord } from '../../store/records.ts';
import { type IReceiptChange, type IStage, stageOf, transition } from './transitions.ts';

interface IBodies {
  input: IPreparedInput;
  /** The change of variables and MCP servers that a queued input makes when its turn starts. */
  setup: Partial<Record<'env' | 'mcpServers', Record<string, string | null> | undefined>>;
  result: ITurnResult;
  /** The data needed to recognize the input in its CLI's history, and to check the result found there. */
  sent: { fingerprint: string; outputSchema: IJsonSchema | undefined };
  /** Set once history has been searched for the input after its processes ended, so that it is not searched again. */
  'looked-up': true;
  /** Set when pruning has dropped the result or the input. */
  pruned: true;
  /** The change to the thread's files that a merge, an undo or a removal was about to make. */
  'files-change': IFilesChange;
  'worktree-result': IWorktreeResult;
}

const UNFINISHED = "hq_action INDEXED BY hq_action_unfinished WHERE stage != 'final' AND thread_id = ? AND stage = ?";

export function findReceipt(db: IDatabase, id: string): IReceiptSummary | undefined {
  return getRecord(db, 'SELECT record FROM hq_action WHERE id = ?', id);
}

export function requireReceipt(db: IDatabase, id: string): IReceiptSummary {
  const receipt = findReceipt(db, id);
  if (!receipt) throw new HqError('JG_AGENT_HQ_NOT_FOUND', `There is no action ${id} in this state root.`);
  return receipt;
}

export function receiptsAt(db: IDatabase, threadId: string, stage: Exclude<IStage, 'final'>): IReceiptSummary[] {
  return allRecords(db, `SELECT record FROM ${UNFINISHED} ORDER BY position`, threadId, stage);
}

export function nextRunnableInput(db: IDatabase, threadId: string): IReceiptSummary | undefined {
  return getRecord(
    db,
    `SELECT record FROM ${UNFINISHED} AND is_paused = 0 ORDER BY position LIMIT 1`,
    threadId,
    'queued',
  );
}

export function countQueue(db: IDatabase, threadId: string): { queuedCount: number; pausedCount: number } {
  const sql = `SELECT count(*) AS queued, total(is_paused) AS paused FROM ${UNFINISHED}`;
  const counts = db.get<{ queued: number; paused: number }>(sql, threadId, 'queued');
  return { queuedCount: counts?.queued ?? 0, pausedCount: counts?.paused ?? 0 };
}

export function saveReceipt(db: IDatabase, fields: Omit<IReceiptSummary, 'sequence'>): IReceiptSummary {
  const receipt = { ...fields, sequence: journalHead(db) + 1 };
  const { id, threadId } = receipt;
  db.run(
    `INSERT INTO hq_action (id, thread_id, stage, is_paused, record) VALUES (?, ?, ?, ?, ?)
     ON CONFLICT (id) DO UPDATE SET stage = excluded.stage, is_paused = excluded.is_paused, record = excluded.record`,
    id,
    threadId,
    stageOf(receipt),
    Number(receipt.isPaused),
    JSON.stringify(receipt),
  );
  appendEvent(db, { type: 'action-updated', threadId, actionId: id, receipt });
  return receipt;
}

/** Saves and returns the changed receipt, or returns null when the change does not apply. */
export function changeReceipt(db: IDatabase, receipt: IReceiptSummary, change: IReceiptChange): IReceiptSummary | null {
  const changed = transition(receipt, change, Date.now());
  if (!changed) return null;
  if ((changed.delivery === 'acknowledged' && !isSteeringUnread(changed)) || changed.delivery === 'canceled') {
    db.run("DELETE FROM hq_action_body WHERE action_id = ? AND part IN ('input', 'setup')", changed.id);
  }
  return saveReceipt(db, changed);
}

export function setQueuePaused(db: IDatabase, threadId: string, isPaused: boolean): void {
  for (const receipt of receiptsAt(db, threadId, 'queued')) {
    if (receipt.isPaused !== isPaused) changeReceipt(db, receipt, { kind: isPaused ? 'pause' : 'unpause' });
  }
}

export function saveBody<Part extends keyof IBodies>(
  db: IDatabase,
  actionId: string,
  part: Part,
  body: IBodies[Part],
): void {
  db.run('INSERT INTO hq_action_body VALUES (?, ?, ?)', actionId, part, JSON.stringify(body));
}

export function readBody<Part extends keyof IBodies>(
  db: IDatabase,
  actionId: string,
  part: Part,
): IBodies[Part] | null {
  return (
    getRecord<IBodies[Part]>(
      db,
      'SELECT record FROM hq_action_body WHERE action_id = ? AND part = ?',
      actionId,
      part,
    ) ?? null
  );
}

export function withBodies(db: IDatabase, receipt: IReceiptSummary): IActionReceipt {
  const bodies = { queuedInput: readBody(db, receipt.id, 'input'), result: readBody(db, receipt.id, 'result') };
  return { ...receipt, ...bodies, ...(readBody(db, receipt.id, 'pruned') && { isPruned: true }) };
}
