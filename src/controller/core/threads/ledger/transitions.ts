import type { IErrorBody } from '../../../../shared/base/errors.ts';
import { hasCompletion, isSteeringUnread } from '../../../contracts/threads/receipt-state.ts';
import type { IReceiptSummary, ITurnState } from '../../../contracts/threads/receipts.ts';

/**
 * A receipt's stage. `running` is an acknowledged turn or sign-in, or unread steering. `unknown` is one of those whose
 * end we did not see.
 */
export type IStage = 'queued' | 'submitted' | 'running' | 'uncertain' | 'unknown' | 'final';

export type IReceiptChange =
  | { kind: 'submit' | 'cancel' | 'pause' | 'unpause' | 'read' }
  | {
      kind: 'acknowledge';
      turnId?: string | undefined;
      nativeId?: string | undefined;
      controlState?: IReceiptSummary['controlState'];
      failure?: IErrorBody | undefined;
    }
  | { kind: 'reject' | 'lose' | 'drop'; failure: IErrorBody | null }
  | { kind: 'complete'; turnId: string | null; completion: ITurnState; failure: IErrorBody | null };

/**
 * Every change that a receipt can go through. Only `queued` leads to `submit`, which is what keeps an action from
 * being sent twice, and nothing leads out of `final`.
 */
const TRANSITIONS: Record<IStage, readonly IReceiptChange['kind'][]> = {
  queued: ['submit', 'cancel', 'reject', 'pause', 'unpause'],
  submitted: ['acknowledge', 'complete', 'reject', 'lose', 'read'],
  running: ['complete', 'lose', 'read', 'drop'],
  uncertain: ['acknowledge', 'complete', 'reject', 'read'],
  unknown: ['complete', 'read'],
  final: [],
};

export function stageOf(receipt: IReceiptSummary): IStage {
  const { commandKind, delivery, completion } = receipt;
  if (delivery === 'failed' || delivery === 'canceled') return 'final';
  if (delivery !== 'acknowledged') return delivery;
  if (completion === 'unknown') return 'unknown';
  return completion === null && (hasCompletion(commandKind) || isSteeringUnread(receipt)) ? 'running' : 'final';
}

function changedFields(receipt: IReceiptSummary, change: IReceiptChange): Partial<IReceiptSummary> {
  switch (change.kind) {
    case 'pause':
    case 'unpause':
      return { isPaused: change.kind === 'pause' };
    case 'submit':
      return { delivery: 'submitted' };
    case 'cancel':
      return { delivery: 'canceled', isPaused: false };
    case 'reject':
      return { delivery: 'failed', isPaused: false, failure: change.failure };
    case 'read':
      return { delivery: 'acknowledged', controlState: 'applied', completion: null, failure: null };
    case 'drop':
      return { delivery: 'failed', controlState: null, failure: change.failure };
    case 'acknowledge':
      return {
        delivery: 'acknowledged',
        failure: change.failure ?? null,
        completion: change.failure ? 'failed' : null,
        controlState: change.controlState ?? null,
        turnId: change.turnId ?? receipt.turnId,
        nativeId: change.nativeId ?? receipt.nativeId,
      };
    case 'lose':
      return {
        ...(receipt.delivery === 'acknowledged' ? { completion: 'unknown' } : { delivery: 'uncertain' }),
        failure: change.failure,
      };
    case 'complete':
      return {
        delivery: 'acknowledged',
        turnId: change.turnId,
        completion: change.completion,
        failure: change.failure,
      };
  }
}

/**
 * The receipt after the change, or null when the change does not apply, as with a provider's report that comes twice or
 * too late.
 */
export function transition(receipt: IReceiptSummary, change: IReceiptChange, now: number): IReceiptSummary | null {
  if (!TRANSITIONS[stageOf(receipt)].includes(change.kind)) return null;
  if (change.kind === 'complete' && !hasCompletion(receipt.commandKind)) return null;
  if ((change.kind === 'read' || change.kind === 'drop') && receipt.commandKind !== 'steer') return null;
  return { ...receipt, ...changedFields(receipt, change), updatedAt: now };
}
