import { randomUUID } from 'node:crypto';
import { cutUtf8 } from '../../../../shared/base/text.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { COLLABORATION_LIMITS } from '../../../contracts/limits.ts';
import type { IEnvelope } from '../../../contracts/tasks/records.ts';
import { isRequestFinished } from '../../../contracts/tasks/request-state.ts';
import { isReceiptFinal, isReceiptSettled } from '../../../contracts/threads/receipt-state.ts';
import type { IReceiptSummary } from '../../../contracts/threads/receipts.ts';
import { findThread, requireReceipt, withBodies } from '../../../core/store.ts';
import { readEnvelope } from './envelope.ts';
import { failByRuntime, saveOutcome, sendReply, wakeIfDue } from './outcomes.ts';
import { isStill, reserveTurn, saveRequest } from './readiness.ts';
import { storeReport } from './reports.ts';
import { type IRequestRecord, NOTIFICATIONS } from './rows.ts';

const OUTCOME_UNKNOWN =
  "The agent's turn was cut off, and its history shows no answer. It may have done part of the work. Nothing was sent again.";

/**
 * Records that the messages in a turn's input have reached the model. That neither acknowledges them nor resolves a
 * task request.
 */
function markDelivered(db: IDatabase, request: IRequestRecord, nativeActionId: string): void {
  for (const messageId of request.internal.carriedMessageIds) {
    const notification = NOTIFICATIONS.find(db, request.assigneeAgentId, messageId);
    if (notification?.deliveredAt === null)
      NOTIFICATIONS.save(db, { ...notification, nativeActionId, deliveredAt: Date.now() });
  }
  Object.assign(request.internal, { carriedMessageIds: [], hasStarted: true, inputMessageId: null });
}

function keepReport(db: IDatabase, request: IRequestRecord, receipt: IReceiptSummary, envelope: IEnvelope): void {
  const { outcome, report: text } = envelope;
  const { id: actionId, provider, nativeId, turnId } = receipt;
  const author = { kind: 'agent', agentId: request.assigneeAgentId ?? '' } as const;
  const ids = {
    id: randomUUID(),
    taskId: request.taskId,
    requestId: request.id,
    actionId,
    replyMessageId: randomUUID(),
  };
  const provenance = { provider: provider ?? '', nativeId, turnId };
  const { id: reportId, sha256, byteCount } = storeReport(db, { ...ids, author, provenance, outcome }, text);
  const excerpt = cutUtf8(Buffer.from(text), COLLABORATION_LIMITS.excerptBytes);
  const body = excerpt.length < text.length ? `[Excerpt of a report of ${byteCount} bytes]\n${excerpt}` : text;
  const messageKind = outcome === 'waiting-children' ? 'status' : 'reply';
  const references = [{ kind: 'report', reportId, sha256 } as const];
  sendReply(db, request, outcome, { id: ids.replyMessageId, messageKind, author, body, reportId, references }, text);
  request.lastReportId = reportId;
}

function takeAnswer(db: IDatabase, request: IRequestRecord, receipt: IReceiptSummary): void {
  const envelope = readEnvelope(db, request, withBodies(db, receipt));
  const isValid = !Array.isArray(envelope);
  if (isValid) keepReport(db, request, receipt, envelope);
  // A task request that was canceled or resolved meanwhile keeps its state, and the late report can still be read.
  if (isRequestFinished(request)) saveRequest(db, request);
  else if (!isValid) {
    const [reason, why] = envelope;
    const kept = reason === 'native-error' ? '' : ` What the agent wrote is in the receipt of action ${receipt.id}.`;
    failByRuntime(db, request, reason, why + kept);
  } else {
    request.state = envelope.outcome;
    request.requiredAuthority = envelope.requiredAuthority;
    request.failureReason = envelope.outcome === 'failed' ? 'agent-reported' : null;
    if (envelope.outcome === 'waiting-children') {
      Object.assign(request, { childRequestIds: envelope.childRequestIds, continuationActionId: null });
      request.waitGeneration++;
      wakeIfDue(db, request);
    }
    saveOutcome(db, request);
  }
}

/** Handles a turn that is known never to have reached the agent. It may be tried again if the cause is temporary. */
function takeRefusal(db: IDatabase, request: IRequestRecord, { failure }: IReceiptSummary): void {
  if (failure?.kind !== 'state-conflict') {
    failByRuntime(db, request, 'not-delivered', failure?.message ?? '');
    return;
  }
  const obstacle = failure.code === 'JG_AGENT_HQ_PLAN_CLOSED' ? 'plan-closed' : 'provider-unavailable';
  reserveTurn(request, { isAuthorized: false }).internal.obstacle = obstacle;
  request.dispatchBlockedDetail = failure.message;
  saveRequest(db, request);
}

/**
 * Handles a turn with an unknown outcome. It is detached from its task request once the request no longer waits for it
 * and it cannot be running.
 */
function takeDoubt(db: IDatabase, request: IRequestRecord, recoveryActionId: string | null): boolean {
  const agentId = request.assigneeAgentId ?? '';
  const isFinished = isRequestFinished(request);
  if (isFinished ? findThread(db, agentId)?.state === 'idle' : request.internal.isGivenUp && isStill(db, agentId)) {
    Object.assign(request, { currentActionId: null, recoveryActionId });
    if (isFinished) saveRequest(db, request);
    else failByRuntime(db, request, 'outcome-unknown', OUTCOME_UNKNOWN);
    return true;
  }
  if (request.state === 'running') saveRequest(db, { ...request, state: 'uncertain' });
  return false;
}

/**
 * Updates a task request from the receipt of its turn, in the transaction that changed that receipt. It is idempotent,
 * and returns whether the turn is now detached from the request.
 */
export function collect(db: IDatabase, request: IRequestRecord, recoveryActionId: string | null): boolean {
  const receipt = requireReceipt(db, request.currentActionId ?? '');
  const isNewlyDelivered = receipt.delivery === 'acknowledged' && request.internal.carriedMessageIds.length > 0;
  if (receipt.delivery === 'acknowledged') markDelivered(db, request, receipt.id);
  if (!isReceiptFinal(receipt)) {
    const isFoundAgain = request.state === 'uncertain' && !isReceiptSettled(receipt);
    if (isFoundAgain) request.state = 'running';
    if (isNewlyDelivered || isFoundAgain) saveRequest(db, request);
    return isReceiptSettled(receipt) && takeDoubt(db, request, recoveryActionId);
  }
  request.currentActionId = null;
  request.internal.isGivenUp = false;
  if (receipt.delivery === 'acknowledged' && receipt.completion !== 'interrupted') takeAnswer(db, request, receipt);
  else if (isRequestFinished(request)) saveRequest(db, request);
  else if (receipt.completion === 'interrupted') saveRequest(db, { ...request, state: 'interrupted' });
  else takeRefusal(db, request, receipt);
  return true;
}
