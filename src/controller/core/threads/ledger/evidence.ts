import type { IErrorBody } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IReceiptSummary } from '../../../contracts/threads/receipts.ts';
import { appendEvent } from '../../events/journal.ts';
import { admit } from './admit.ts';
import { expireApproval, pendingApprovals, requireApproval, saveApproval } from './approvals.ts';
import { acknowledged, notAcknowledged, recordCall, regainControl } from './call-evidence.ts';
import type { IEffect } from './effects.ts';
import type { ICallEvidence, IEvidence, IEvidenceOf } from './evidence-types.ts';
import { undoHandoff } from './handoff.ts';
import { releaseHolds } from './holds.ts';
import { keepItem } from './kept-items.ts';
import { endSession, inputOfActiveTurn, settleThread } from './lifecycle.ts';
import { changeReceipt, findReceipt, receiptsAt, requireReceipt, saveBody, setQueuePaused } from './receipts.ts';
import { historyRead } from './reconciliation.ts';
import { saveSpending } from './spending.ts';
import { settleSteering, steeringProgressed } from './steering.ts';
import { type IThreadRecord, requireThread } from './threads.ts';

function opened(
  db: IDatabase,
  thread: IThreadRecord,
  { actionId, nativeId, outlivesRuntime, hasAgentTools, lineage, settings, account }: IEvidenceOf<'opened'>,
): IEffect[] {
  thread.nativeId = nativeId;
  thread.state = 'idle';
  thread.failure = null;
  thread.settings = settings;
  // The session's lineage (its parent, and the session that it was forked from) is kept as first reported, since a
  // resumed session may no longer know it.
  thread.nativeLineage ??= lineage;
  thread.internal.outlivesRuntime = outlivesRuntime;
  thread.internal.hasAgentTools = hasAgentTools ?? thread.internal.hasAgentTools;
  thread.internal.account = account;
  thread.internal.forkOf = null;
  changeReceipt(db, requireReceipt(db, actionId), { kind: 'acknowledge', nativeId });
  return releaseHolds(db, actionId, thread);
}

function openFailed(
  db: IDatabase,
  thread: IThreadRecord,
  { actionId, failure }: IEvidenceOf<'open-failed'>,
): IEffect[] {
  const receipt = requireReceipt(db, actionId);
  changeReceipt(db, receipt, { kind: 'reject', failure });
  const isHandoff = receipt.commandKind === 'thread-handoff';
  // A thread whose worktree's set-up failed is kept, closed, so that the set-up can be looked into and tried again.
  const isSetupFailure = !isHandoff && thread.worktree?.setup === 'failed';
  const isNew =
    isHandoff || (!isSetupFailure && ['thread-create', 'thread-fork', 'thread-adopt'].includes(receipt.commandKind));
  // A thread that never started cannot be resumed, so its queue would wait for ever.
  if (isNew)
    for (const input of receiptsAt(db, thread.id, 'queued')) changeReceipt(db, input, { kind: 'reject', failure });
  endSession(db, thread, thread.internal.reportedState !== 'unknown', failure);
  thread.failure = failure;
  // The thread also gives up its session ID, so that an adoption can be tried again.
  if (isNew) Object.assign(thread, { state: 'failed', nativeId: null });
  if (isHandoff) undoHandoff(db, thread);
  // The provider was never asked, so a fork is known not to have been made.
  if (isSetupFailure && receipt.commandKind !== 'thread-recover') thread.state = 'closed';
  return releaseHolds(db, actionId, thread);
}

function sessionEnded(db: IDatabase, thread: IThreadRecord, isStopped: boolean, failure: IErrorBody): IEffect[] {
  const own = [
    ...receiptsAt(db, thread.id, 'submitted'),
    ...receiptsAt(db, thread.id, 'uncertain').filter(({ id }) => id === thread.heldBy),
  ];
  const released = own.flatMap(({ id }) => releaseHolds(db, id, thread));
  endSession(db, thread, isStopped, failure);
  return released;
}

/**
 * The receipt of the input that a turn belongs to. With no action ID it is looked up by turn ID, since a recovered
 * thread may finish a turn that was sent before its session was lost.
 */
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
  if (actionId !== null && actionId === thread.activeActionId)
    acknowledged(db, thread, { kind: 'acknowledged', actionId, turnId });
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
  { actionId, turnId, result, failure, models }: IEvidenceOf<'turn-completed'>,
): void {
  const { state } = result;
  const input = inputOfTurn(db, thread, actionId, turnId);
  const isActiveInput = input?.id === thread.activeActionId;
  for (const approval of pendingApprovals(db, thread.id)) if (approval.turnId === turnId) expireApproval(db, approval);
  settleSteering(db, thread.id, turnId, state);
  // A turn that failed with no count was refused before it spent anything. An interrupt can cut a model request short.
  const isComplete = state === 'failed' || (state === 'completed' && result.usage !== null);
  saveSpending(db, { threadId: thread.id, turnId, actionId: input?.id ?? null }, { models, isComplete });
  appendEvent(db, { type: 'turn-completed', threadId: thread.id, actionId: input?.id ?? null, turnId, state });
  if (input && changeReceipt(db, input, { kind: 'complete', turnId, completion: state, failure }))
    saveBody(db, input.id, 'result', result);
  if (!isActiveInput && thread.activeTurnId !== turnId) return;

  // If we sent the interrupt, the queue was paused then, and any input that came after it is meant to run.
  if (state !== 'completed' && !thread.internal.isInterrupting) setQueuePaused(db, thread.id, true);
  if (thread.activeTurnId === turnId) thread.activeTurnId = null;
  if (isActiveInput) {
    thread.activeActionId = null;
    regainControl(thread);
  }
  thread.lastTurnId = turnId;
  thread.internal.hasHistory ||= state === 'completed';
  if (state === 'completed') thread.internal.isBriefDue = undefined;
  thread.internal.hasRunSinceOpen = true;
  thread.internal.isInterrupting = false;
}

function approvalRequested(db: IDatabase, thread: IThreadRecord, evidence: IEvidenceOf<'approval-requested'>): void {
  const { approvalId: id, turnId, originTurnId, approvalKind: kind, isBlocking } = evidence;
  const actionId = inputOfActiveTurn(db, thread, originTurnId)?.id ?? null;
  saveApproval(db, {
    id,
    threadId: thread.id,
    actionId,
    turnId,
    kind,
    isBlocking,
    state: 'pending',
    replyActionId: null,
    rule: null,
    createdAt: Date.now(),
  });
}

function apply(db: IDatabase, thread: IThreadRecord, evidence: IEvidence): IEffect[] {
  switch (evidence.kind) {
    case 'opened':
      return opened(db, thread, evidence);
    case 'open-failed':
      return openFailed(db, thread, evidence);
    case 'acknowledged':
      return acknowledged(db, thread, evidence);
    case 'rejected':
    case 'unconfirmed':
      return notAcknowledged(db, thread, evidence);
    case 'closed':
    case 'provider-lost':
      if (evidence.kind === 'provider-lost' || !evidence.isStopped) thread.failure = evidence.failure;
      return sessionEnded(db, thread, evidence.isStopped, evidence.failure);
    case 'login-ended':
      recordCall(db, evidence);
      break;
    case 'turn-started':
      turnStarted(db, thread, evidence);
      break;
    case 'turn-completed':
      turnCompleted(db, thread, evidence);
      break;
    case 'spent':
      saveSpending(db, { ...evidence, threadId: thread.id }, { models: evidence.models, isComplete: false });
      appendEvent(db, {
        type: 'spending-updated',
        threadId: thread.id,
        actionId: evidence.actionId,
        turnId: evidence.turnId,
      });
      break;
    case 'approval-requested':
      approvalRequested(db, thread, evidence);
      break;
    case 'approval-expired':
      expireApproval(db, requireApproval(db, evidence.approvalId));
      break;
    case 'history-read':
      historyRead(db, thread, evidence);
      break;
    case 'steering':
      steeringProgressed(db, thread, evidence);
      break;
    case 'replaced':
      thread.nativeId = evidence.nativeId;
      break;
    case 'permission-mode-changed':
      thread.settings = { ...thread.settings, permissionMode: evidence.permissionMode };
      break;
    case 'unsaved-item':
      keepItem(db, thread.id, evidence.item);
      break;
    case 'background-work':
      thread.hasBackgroundWork = evidence.isActive;
      break;
  }
  return [];
}

/**
 * Records a fact that a provider reported, and returns the work that follows from it, such as sending the next queued
 * input. With no thread, the fact concerns a call to the provider itself, such as a sign-in.
 */
export function recordEvidence(
  db: IDatabase,
  { threadId, evidence }: { threadId: string | null; evidence: IEvidence },
): IEffect[] {
  if (threadId === null) {
    recordCall(db, evidence as ICallEvidence);
    return [];
  }
  const thread = requireThread(db, threadId);
  const effects = apply(db, thread, evidence);
  const ruling =
    evidence.kind === 'approval-requested' &&
    (thread.state === 'idle' || thread.state === 'running' || thread.state === 'waiting') &&
    evidence.ruling;
  if (!ruling) return [...effects, ...settleThread(db, thread, evidence.kind)];
  // The thread's state is computed after the rule's reply, so that no client sees it waiting.
  return admit(db, ruling).effects;
}
