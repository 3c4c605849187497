import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { startsTurn } from '../../../contracts/threads/receipt-state.ts';
import type { IReceiptSummary } from '../../../contracts/threads/receipts.ts';
import { appendEvent } from '../../events/journal.ts';
import { FILES_ADMITTERS } from './admit-files.ts';
import { applyName } from './admit-thread.ts';
import { expireAnsweredBy } from './approvals.ts';
import type { IEffect } from './effects.ts';
import type { IAcknowledgement, ICallEvidence, IEvidenceOf } from './evidence-types.ts';
import { releaseHolds } from './holds.ts';
import { changeReceipt, requireReceipt, setQueuePaused } from './receipts.ts';
import type { IThreadRecord } from './threads.ts';

/** Makes an uncertain thread a running one again, once the provider call that timed out has been answered. */
export function regainControl(thread: IThreadRecord): void {
  if (thread.state !== 'uncertain') return;
  thread.state = 'running';
  thread.failure = null;
}

/** Applies a provider call's outcome to its receipt. Returns null when that changes nothing. */
export function recordCall(db: IDatabase, evidence: ICallEvidence): IReceiptSummary | null {
  const receipt = requireReceipt(db, evidence.actionId);
  if (evidence.kind === 'acknowledged') return changeReceipt(db, receipt, { ...evidence, kind: 'acknowledge' });
  if (evidence.kind === 'login-ended') {
    const { completion, failure } = evidence;
    return changeReceipt(
      db,
      receipt,
      completion !== 'unknown' ? { kind: 'complete', turnId: null, completion, failure } : { kind: 'lose', failure },
    );
  }
  // The turn's own events may have acknowledged the input, even though the call that sent it went unanswered.
  if (receipt.delivery === 'acknowledged') return null;
  return changeReceipt(db, receipt, {
    kind: evidence.kind === 'rejected' ? 'reject' : 'lose',
    failure: evidence.failure,
  });
}

function applyChange(
  db: IDatabase,
  thread: IThreadRecord,
  { commandKind }: IReceiptSummary,
  { revertedTurnId }: IAcknowledgement,
): IEffect[] {
  const threadId = thread.id;
  if (commandKind === 'thread-rename' && thread.pendingName) applyName(db, thread, thread.pendingName);
  if (commandKind === 'worktree-remove' && thread.worktree) thread.worktree.isRemoved = true;
  if (revertedTurnId) {
    thread.lastTurnId = null;
    appendEvent(db, { type: 'thread-reverted', threadId, beforeTurnId: revertedTurnId });
  }
  if (commandKind !== 'thread-archive' && commandKind !== 'thread-unarchive') return [];
  thread.isArchived = commandKind === 'thread-archive';
  appendEvent(db, { type: thread.isArchived ? 'thread-archived' : 'thread-unarchived', threadId });
  if (!thread.isArchived || thread.state === 'closed' || thread.state === 'uncertain') return [];
  thread.state = 'closing';
  return [{ kind: 'close', threadId }];
}

export function acknowledged(db: IDatabase, thread: IThreadRecord, evidence: IEvidenceOf<'acknowledged'>): IEffect[] {
  const { actionId } = evidence;
  // The turn's start, or even its end, can be recorded before the call that confirms its settings returns.
  thread.settings = { ...thread.settings, ...evidence.settings };
  const { failure: earlierFailure } = requireReceipt(db, actionId);
  const receipt = recordCall(db, { nativeId: thread.nativeId ?? undefined, ...evidence });
  if (!receipt) return [];
  const isActive = thread.activeActionId === actionId;
  if (isActive) thread.activeTurnId ??= receipt.turnId;
  if (isActive || thread.heldBy === actionId) regainControl(thread);
  // The agent did take the turn, but its session has since ended, so the outcome is unknown.
  if (!isActive && earlierFailure && startsTurn(receipt.commandKind))
    changeReceipt(db, receipt, { kind: 'lose', failure: earlierFailure });
  return [...releaseHolds(db, actionId, thread), ...applyChange(db, thread, receipt, evidence)];
}

export function notAcknowledged(
  db: IDatabase,
  thread: IThreadRecord,
  evidence: IEvidenceOf<'rejected' | 'unconfirmed'>,
): IEffect[] {
  const { kind, actionId, failure } = evidence;
  const receipt = recordCall(db, evidence);
  if (!receipt) return [];
  const isActive = thread.activeActionId === actionId;
  const isHolding = thread.heldBy === actionId && thread.state !== 'closed' && thread.state !== 'failed';
  if (receipt.commandKind === 'reply') expireAnsweredBy(db, actionId);
  if (isActive || isHolding) setQueuePaused(db, thread.id, true);
  // A worktree's merge or removal, or an undo, involves no agent. If one fails midway, its receipt becomes uncertain
  // and its thread does not.
  const involvesAgent = !(receipt.commandKind in FILES_ADMITTERS);
  if (kind === 'unconfirmed' && involvesAgent && (isActive || isHolding)) {
    thread.state = 'uncertain';
    thread.failure = failure;
    return [];
  }
  if (receipt.commandKind === 'thread-rename' && kind === 'rejected') thread.pendingName = null;
  if (isActive) {
    thread.activeActionId = null;
    thread.internal.hasRunSinceOpen = true;
    thread.internal.isInterrupting = false;
  }
  if (isActive || isHolding) regainControl(thread);
  return releaseHolds(db, actionId, thread);
}
