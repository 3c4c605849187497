import type { IApprovalKind } from '../../contracts/approvals.ts';
import type { IErrorBody } from '../../contracts/errors.ts';
import type { IReceiptSummary, ITurnResult } from '../../contracts/receipts.ts';
import { appendEvent } from '../../events/journal.ts';
import type { IDatabase } from '../../platform/sqlite.ts';
import { applyName } from './admit-thread.ts';
import { expireAnsweredBy, expireApproval, pendingApprovals, requireApproval, saveApproval } from './approvals.ts';
import type { IEffect } from './effects.ts';
import { endSession, settleThread } from './lifecycle.ts';
import { changeReceipt, findReceipt, receiptsAt, requireReceipt, saveBody, setQueuePaused } from './receipts.ts';
import { type IThreadRecord, requireThread } from './threads.ts';

/** What a session has learned from its provider. The kind is also the reason given for a change of state. */
export type IEvidence =
  | { kind: 'opened'; actionId: string; nativeId: string; outlivesRuntime: boolean }
  | { kind: 'open-failed'; actionId: string; failure: IErrorBody }
  | { kind: 'acknowledged'; actionId: string; turnId?: string | undefined }
  | { kind: 'rejected' | 'unconfirmed'; actionId: string; failure: IErrorBody }
  | { kind: 'turn-started'; actionId: string | null; turnId: string }
  | { kind: 'turn-completed'; actionId: string | null; turnId: string; result: ITurnResult; failure: IErrorBody | null }
  | {
      kind: 'approval-requested';
      approvalId: string;
      turnId: string | null;
      approvalKind: IApprovalKind;
      isBlocking: boolean;
    }
  | { kind: 'approval-expired'; approvalId: string }
  | { kind: 'background-work'; isActive: boolean }
  | { kind: 'closed' | 'provider-lost'; isStopped: boolean; failure: IErrorBody };

type IEvidenceOf<Kind extends IEvidence['kind']> = Extract<IEvidence, { kind: Kind }>;

/** A thread that is uncertain only because its input went unanswered is in hand again once the answer comes. */
function regainControl(thread: IThreadRecord): void {
  if (thread.state !== 'uncertain') return;
  thread.state = 'running';
  thread.failure = null;
}

function opened(
  db: IDatabase,
  thread: IThreadRecord,
  { actionId, nativeId, outlivesRuntime }: IEvidenceOf<'opened'>,
): void {
  thread.nativeId = nativeId;
  thread.state = 'idle';
  thread.failure = null;
  thread.internal.outlivesRuntime = outlivesRuntime;
  changeReceipt(db, requireReceipt(db, actionId), { kind: 'acknowledge', nativeId });
}

function openFailed(db: IDatabase, thread: IThreadRecord, { actionId, failure }: IEvidenceOf<'open-failed'>): void {
  const receipt = requireReceipt(db, actionId);
  changeReceipt(db, receipt, { kind: 'reject', failure });
  const isNew = receipt.commandKind === 'thread-create';
  // A thread that never started cannot be resumed, so its queue would wait for ever.
  if (isNew)
    for (const input of receiptsAt(db, thread.id, 'queued')) changeReceipt(db, input, { kind: 'reject', failure });
  endSession(db, thread, thread.internal.reportedState !== 'unknown', failure);
  thread.failure = failure;
  if (isNew) thread.state = 'failed';
}

function acknowledged(db: IDatabase, thread: IThreadRecord, actionId: string, turnId: string | undefined): void {
  const before = requireReceipt(db, actionId);
  const receipt = changeReceipt(db, before, { kind: 'acknowledge', turnId });
  if (!receipt) return;
  if (receipt.commandKind === 'thread-rename' && thread.pendingName) applyName(db, thread, thread.pendingName);
  if (thread.activeActionId === actionId) {
    thread.activeTurnId ??= receipt.turnId;
    regainControl(thread);
  } else if (before.failure) {
    // The turn was taken after all, by a session that we no longer hear from.
    changeReceipt(db, receipt, { kind: 'lose', failure: before.failure });
  }
}

function notAcknowledged(
  db: IDatabase,
  thread: IThreadRecord,
  { kind, actionId, failure }: IEvidenceOf<'rejected' | 'unconfirmed'>,
): void {
  const receipt = requireReceipt(db, actionId);
  // The turn's own events may have confirmed it, even though the call that started it went unanswered.
  if (receipt.delivery === 'acknowledged') return;
  if (!changeReceipt(db, receipt, { kind: kind === 'rejected' ? 'reject' : 'lose', failure })) return;
  if (receipt.commandKind === 'reply') expireAnsweredBy(db, actionId);
  if (receipt.commandKind === 'thread-rename' && kind === 'rejected') thread.pendingName = null;
  if (thread.activeActionId !== actionId) return;
  setQueuePaused(db, thread.id, true);
  if (kind === 'rejected') {
    thread.activeActionId = null;
    thread.internal.hasRunSinceOpen = true;
    thread.internal.isInterrupting = false;
    regainControl(thread);
  } else {
    thread.state = 'uncertain';
    thread.failure = failure;
  }
}

/** The input that a turn belongs to. A recovered thread may finish a turn that was sent before the loss. */
function inputOfTurn(
  db: IDatabase,
  thread: IThreadRecord,
  actionId: string | null,
  turnId: string | null,
): IReceiptSummary | undefined {
  if (actionId === null) return receiptsAt(db, thread.id, 'unknown').find((receipt) => receipt.turnId === turnId);
  const receipt = findReceipt(db, actionId);
  return receipt?.threadId === thread.id ? receipt : undefined;
}

function turnStarted(db: IDatabase, thread: IThreadRecord, { actionId, turnId }: IEvidenceOf<'turn-started'>): void {
  if (actionId !== null && actionId === thread.activeActionId) acknowledged(db, thread, actionId, turnId);
  thread.activeTurnId = turnId;
  appendEvent(db, {
    type: 'turn-started',
    threadId: thread.id,
    actionId: inputOfTurn(db, thread, actionId, turnId)?.id ?? null,
    turnId,
  });
}

function turnCompleted(
  db: IDatabase,
  thread: IThreadRecord,
  { actionId, turnId, result, failure }: IEvidenceOf<'turn-completed'>,
): void {
  const { state } = result;
  const input = inputOfTurn(db, thread, actionId, turnId);
  const isActiveInput = input?.id === thread.activeActionId;
  for (const approval of pendingApprovals(db, thread.id)) if (approval.turnId === turnId) expireApproval(db, approval);
  appendEvent(db, { type: 'turn-completed', threadId: thread.id, actionId: input?.id ?? null, turnId, state });
  if (input && changeReceipt(db, input, { kind: 'complete', turnId, completion: state, failure }))
    saveBody(db, input.id, 'result', result);
  if (!isActiveInput && thread.activeTurnId !== turnId) return;

  // An interrupt of ours paused the queue when it was admitted. Input that came after it is meant to run.
  if (state !== 'completed' && !thread.internal.isInterrupting) setQueuePaused(db, thread.id, true);
  if (thread.activeTurnId === turnId) thread.activeTurnId = null;
  if (isActiveInput) {
    thread.activeActionId = null;
    regainControl(thread);
  }
  thread.lastTurnId = turnId;
  thread.internal.hasHistory ||= state === 'completed';
  thread.internal.hasRunSinceOpen = true;
  thread.internal.isInterrupting = false;
}

function approvalRequested(db: IDatabase, thread: IThreadRecord, evidence: IEvidenceOf<'approval-requested'>): void {
  const { approvalId: id, turnId, approvalKind: kind, isBlocking } = evidence;
  const input = thread.activeActionId ? requireReceipt(db, thread.activeActionId) : undefined;
  const isOwn = input && (turnId === null || (input.turnId ?? turnId) === turnId);
  const actionId = isOwn ? input.id : null;
  saveApproval(db, {
    id,
    threadId: thread.id,
    actionId,
    turnId,
    kind,
    isBlocking,
    state: 'pending',
    replyActionId: null,
    createdAt: Date.now(),
  });
}

function apply(db: IDatabase, thread: IThreadRecord, evidence: IEvidence): void {
  switch (evidence.kind) {
    case 'opened':
      opened(db, thread, evidence);
      break;
    case 'open-failed':
      openFailed(db, thread, evidence);
      break;
    case 'acknowledged':
      acknowledged(db, thread, evidence.actionId, evidence.turnId);
      break;
    case 'rejected':
    case 'unconfirmed':
      notAcknowledged(db, thread, evidence);
      break;
    case 'turn-started':
      turnStarted(db, thread, evidence);
      break;
    case 'turn-completed':
      turnCompleted(db, thread, evidence);
      break;
    case 'approval-requested':
      approvalRequested(db, thread, evidence);
      break;
    case 'approval-expired':
      expireApproval(db, requireApproval(db, evidence.approvalId));
      break;
    case 'background-work':
      thread.hasBackgroundWork = evidence.isActive;
      break;
    case 'closed':
    case 'provider-lost':
      if (evidence.kind === 'provider-lost' || !evidence.isStopped) thread.failure = evidence.failure;
      endSession(db, thread, evidence.isStopped, evidence.failure);
      break;
  }
}

export function recordEvidence(
  db: IDatabase,
  { threadId, evidence }: { threadId: string; evidence: IEvidence },
): IEffect[] {
  const thread = requireThread(db, threadId);
  apply(db, thread, evidence);
  return settleThread(db, thread, evidence.kind);
}
