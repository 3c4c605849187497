import { hasErrorCode, type IErrorBody } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IPreparedInput } from '../../../contracts/threads/inputs.ts';
import type { IReceiptSummary } from '../../../contracts/threads/receipts.ts';
import { expireAnsweredBy, expireApproval, pendingApprovals } from './approvals.ts';
import type { IEffect } from './effects.ts';
import {
  changeReceipt,
  countQueue,
  nextRunnableInput,
  readBody,
  receiptsAt,
  requireReceipt,
  setQueuePaused,
} from './receipts.ts';
import { changeSetup } from './setup.ts';
import { noteUncounted } from './spending.ts';
import { type IThreadRecord, saveThread } from './threads.ts';

function deriveLiveState(db: IDatabase, thread: IThreadRecord): void {
  if (pendingApprovals(db, thread.id).length > 0) thread.state = 'waiting';
  else thread.state = (thread.activeActionId ?? thread.activeTurnId) ? 'running' : 'idle';
}

export function startTurn(thread: IThreadRecord, actionId: string, input: IPreparedInput): IEffect {
  thread.activeActionId = actionId;
  thread.state = 'running';
  thread.internal.inputRules = input.rules ?? {};
  return {
    kind: 'start-turn',
    threadId: thread.id,
    actionId,
    input,
    setupRevision: thread.internal.setupRevision ?? 0,
    isBriefDue: thread.internal.isBriefDue ?? false,
  };
}

/** Gives a thread the variables and MCP servers that came with a queued input. Returns why not, if they are too many. */
function applyInputSetup(db: IDatabase, thread: IThreadRecord, actionId: string): IErrorBody | null {
  const change = readBody(db, actionId, 'setup');
  try {
    if (change) changeSetup(db, thread, change);
    return null;
  } catch (error) {
    if (hasErrorCode(error, 'JG_AGENT_HQ_REQUEST_INVALID')) return error.toJSON();
    throw error;
  }
}

function takeNextStep(db: IDatabase, thread: IThreadRecord): IEffect[] {
  const threadId = thread.id;
  const next = nextRunnableInput(db, threadId);
  if (next) {
    const failure = applyInputSetup(db, thread, next.id);
    if (failure) {
      changeReceipt(db, next, { kind: 'reject', failure });
      setQueuePaused(db, threadId, true);
      return [];
    }
    changeReceipt(db, { ...next, nativeId: thread.nativeId }, { kind: 'submit' });
    return [startTurn(thread, next.id, readBody(db, next.id, 'input') as IPreparedInput)];
  }
  const isDone = thread.internal.hasRunSinceOpen && !thread.hasBackgroundWork && !thread.internal.isKeptOpen;
  if (!thread.closeWhenIdle || !isDone || countQueue(db, threadId).queuedCount > 0) return [];
  thread.state = 'closing';
  return [{ kind: 'close', threadId }];
}

/**
 * The last step of every operation on a thread: computes its state, starts the next queued input if it is idle, and
 * saves it.
 */
export function settleThread(db: IDatabase, thread: IThreadRecord, reason: string): IEffect[] {
  if (thread.state === 'idle' || thread.state === 'running' || thread.state === 'waiting') deriveLiveState(db, thread);
  const effects = thread.state === 'idle' && !thread.heldBy ? takeNextStep(db, thread) : [];
  saveThread(db, thread, reason);
  return effects;
}

/**
 * Records the end of a session, and settles every action that was under way in it. Nothing is sent again, and queued
 * input is kept.
 */
export function endSession(db: IDatabase, thread: IThreadRecord, isStopped: boolean, failure: IErrorBody): void {
  for (const receipt of [...receiptsAt(db, thread.id, 'submitted'), ...receiptsAt(db, thread.id, 'running')]) {
    const isFulfilled = isStopped && receipt.commandKind === 'thread-close';
    changeReceipt(db, receipt, isFulfilled ? { kind: 'acknowledge' } : { kind: 'lose', failure });
    expireAnsweredBy(db, receipt.id);
    if (receipt.id === thread.activeActionId)
      noteUncounted(db, { threadId: thread.id, turnId: receipt.turnId ?? receipt.id, actionId: receipt.id });
  }
  for (const approval of pendingApprovals(db, thread.id)) expireApproval(db, approval);
  setQueuePaused(db, thread.id, true);
  // If it is unknown whether a fork was made, the thread stays uncertain, so that only a person's recovery makes it
  // again.
  thread.state = isStopped && !thread.internal.forkOf ? 'closed' : 'uncertain';
  thread.heldBy = null;
  thread.lastTurnId = thread.activeTurnId ?? thread.lastTurnId;
  thread.activeActionId = null;
  thread.activeTurnId = null;
  thread.pendingName = null;
  thread.hasBackgroundWork = false;
  thread.internal.isInterrupting = false;
  thread.internal.hasRunSinceOpen = false;
}

/** The receipt of the thread's active input, if that input has this turn ID or has no turn ID yet. */
export function inputOfActiveTurn(
  db: IDatabase,
  thread: IThreadRecord,
  turnId: string | null,
): IReceiptSummary | undefined {
  const input = thread.activeActionId && turnId ? requireReceipt(db, thread.activeActionId) : undefined;
  return (input?.turnId ?? turnId) === turnId ? input : undefined;
}
