import { conflict, HqError, invalidRequest } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import type { IActionCommandOf } from '../../../contracts/threads/actions.ts';
import type { IReceiptSummary } from '../../../contracts/threads/receipts.ts';
import type { IAdmission, IAdmitters, IPreparedCommand } from './admission.ts';
import { requireApproval, saveApproval } from './approvals.ts';
import { requireNoHold } from './holds.ts';
import { inputOfActiveTurn, startTurn } from './lifecycle.ts';
import { changeReceipt, countQueue, requireReceipt, setQueuePaused } from './receipts.ts';
import { changeSetup } from './setup.ts';
import { type IThreadRecord, OPEN_STATES, requireState, requireThread } from './threads.ts';

function notInThread(what: string, thread: IThreadRecord): HqError {
  return new HqError('JG_AGENT_HQ_NOT_FOUND', `Thread ${thread.name} has no ${what}.`);
}

function requireInput(db: IDatabase, thread: IThreadRecord, actionId: string): IReceiptSummary {
  const receipt = requireReceipt(db, actionId);
  if (receipt.threadId !== thread.id) throw notInThread(`action ${actionId}`, thread);
  return receipt;
}

function requireFreeThread(db: IDatabase, threadId: string): IThreadRecord {
  const thread = requireThread(db, threadId);
  requireState(thread, ['idle']);
  requireNoHold(thread);
  return thread;
}

function admitMessage(db: IDatabase, command: IPreparedCommand<'message'>, actionId: string): IAdmission {
  const thread = requireFreeThread(db, command.threadId);
  changeSetup(db, thread, command);
  return { thread, delivery: 'submitted', effects: [startTurn(thread, actionId, command.input)] };
}

function admitCompact(db: IDatabase, { threadId }: IActionCommandOf<'thread-compact'>, actionId: string): IAdmission {
  const thread = requireFreeThread(db, threadId);
  thread.activeActionId = actionId;
  thread.internal.inputRules = {};
  return { thread, delivery: 'submitted', effects: [{ kind: 'compact', threadId, actionId }] };
}

function admitSteer(
  db: IDatabase,
  { threadId, turnId, text }: IActionCommandOf<'steer'>,
  actionId: string,
): IAdmission {
  const thread = requireThread(db, threadId);
  const input = inputOfActiveTurn(db, thread, turnId);
  const isSteerable = input
    ? input.turnId === turnId && input.commandKind !== 'thread-compact'
    : thread.activeTurnId === turnId;
  if (!isSteerable || thread.internal.isInterrupting)
    throw conflict(`That turn is not running in thread ${thread.name}, so it cannot be steered. Use queue.`);
  requireState(thread, ['running', 'waiting']);
  return {
    thread,
    delivery: 'submitted',
    turnId,
    relatedActionId: input?.id ?? null,
    effects: [{ kind: 'steer', threadId, actionId, turnId, text }],
  };
}

function admitQueue(db: IDatabase, { threadId, metadata }: IPreparedCommand<'queue'>): IAdmission {
  const thread = requireThread(db, threadId);
  requireState(thread, OPEN_STATES);
  if (countQueue(db, threadId).queuedCount >= LIMITS.queuedInputsPerThread) {
    throw conflict(
      `Thread ${thread.name} has ${LIMITS.queuedInputsPerThread} queued inputs, which is the limit. Wait, or cancel some.`,
    );
  }
  if (metadata) changeSetup(db, thread, { metadata });
  return { thread, delivery: 'queued' };
}

function admitQueueCancel(
  db: IDatabase,
  { threadId, actionId }: Omit<IActionCommandOf<'queue-cancel'>, 'kind'>,
): IAdmission {
  const thread = requireThread(db, threadId);
  const input = requireInput(db, thread, actionId);
  if (!changeReceipt(db, input, { kind: 'cancel' }) && input.delivery !== 'canceled') {
    throw conflict(
      `Action ${actionId} is no longer queued: it is ${input.delivery}. Use interrupt to stop a running turn.`,
    );
  }
  return { thread, delivery: 'acknowledged', relatedActionId: actionId };
}

function admitQueueResume(db: IDatabase, { threadId }: IActionCommandOf<'queue-resume'>): IAdmission {
  const thread = requireThread(db, threadId);
  requireState(thread, OPEN_STATES);
  setQueuePaused(db, threadId, false);
  return { thread, delivery: 'acknowledged' };
}

function admitInterrupt(db: IDatabase, command: IActionCommandOf<'interrupt'>, actionId: string): IAdmission {
  const { threadId } = command;
  const thread = requireThread(db, threadId);
  if (command.actionId && requireInput(db, thread, command.actionId).delivery === 'queued') {
    return admitQueueCancel(db, { threadId, actionId: command.actionId });
  }
  if (thread.state === 'uncertain') requireState(thread, OPEN_STATES);
  const input = thread.activeActionId ? requireReceipt(db, thread.activeActionId) : null;
  // An interrupt has up to two possible targets, since our input can be waiting behind a turn that the agent began by
  // itself.
  const chosen = [
    ...(input ? [{ target: { actionId: input.id }, relatedActionId: input.id, turnId: input.turnId }] : []),
    ...(thread.activeTurnId
      ? [{ target: { turnId: thread.activeTurnId }, relatedActionId: null, turnId: thread.activeTurnId }]
      : []),
  ].find(
    ({ relatedActionId, turnId }) =>
      (command.actionId ?? relatedActionId) === relatedActionId && (command.turnId ?? turnId) === turnId,
  );
  if (!chosen) {
    const which = (command.actionId ?? command.turnId) ? 'That turn is not running in' : 'No turn is running in';
    throw conflict(`${which} thread ${thread.name}, so there is nothing to interrupt.`);
  }
  const { target, ...related } = chosen;
  setQueuePaused(db, threadId, true);
  thread.internal.isInterrupting = true;
  return { thread, delivery: 'submitted', ...related, effects: [{ kind: 'interrupt', threadId, actionId, target }] };
}

function admitReply(
  db: IDatabase,
  { threadId, approvalId, response, rule = null, newRules, expectedDigest }: IPreparedCommand<'reply'>,
  actionId: string,
): IAdmission {
  const thread = requireThread(db, threadId);
  const approval = requireApproval(db, approvalId);
  if (approval.threadId !== threadId) throw notInThread(`approval ${approvalId}`, thread);
  if (approval.state === 'answered')
    throw conflict(`Approval ${approvalId} was already answered, by action ${approval.replyActionId}.`);
  if (approval.state === 'expired')
    throw conflict(`Approval ${approvalId} has expired: the agent no longer waits for it.`);
  requireState(thread, ['idle', 'running', 'waiting']);
  if (newRules) {
    const allow = [...new Set([...(thread.rules.allow ?? []), ...newRules])];
    if (allow.length > LIMITS.rules)
      throw invalidRequest(
        `Thread ${thread.name} has ${LIMITS.rules} allow rules, which is the limit. Accept this once instead.`,
      );
    thread.rules = { ...thread.rules, allow };
  }
  saveApproval(db, { ...approval, state: 'answered', replyActionId: actionId, rule, answeredDigest: expectedDigest });
  const effects = [{ kind: 'reply', threadId, actionId, approvalId, response } as const];
  return { thread, delivery: 'submitted', turnId: approval.turnId, relatedActionId: approval.actionId, rule, effects };
}

export const TURN_ADMITTERS = {
  message: admitMessage,
  queue: admitQueue,
  'queue-cancel': admitQueueCancel,
  'queue-resume': admitQueueResume,
  interrupt: admitInterrupt,
  reply: admitReply,
  steer: admitSteer,
  'thread-compact': admitCompact,
} satisfies Partial<IAdmitters>;
