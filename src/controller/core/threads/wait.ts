import { deferred, onAbort, settlesWithin } from '../../../shared/base/async.ts';
import type { IHqRequest } from '../../contracts/commands.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { isReceiptSettled } from '../../contracts/threads/receipt-state.ts';
import type { IActionReceipt, IReceiptSummary } from '../../contracts/threads/receipts.ts';
import type { EventBus } from '../events/event-bus.ts';

type IWait = IHqRequest<'action-wait'>;

function hasReached(receipt: IReceiptSummary, until: IWait['until'] = 'native-id'): boolean {
  if (isReceiptSettled(receipt)) return true;
  return until === 'native-id'
    ? receipt.nativeId !== null
    : until === 'delivered' && receipt.delivery === 'acknowledged';
}

/**
 * Waits until a receipt has progressed, woken by commits. On a timeout, or when the controller stops, it returns the
 * receipt as it then stands.
 */
export async function waitForReceipt(
  bus: EventBus,
  read: () => Promise<IActionReceipt>,
  { actionId, until, timeoutMs = LIMITS.waitMs }: IWait,
  signal?: AbortSignal,
): Promise<IActionReceipt> {
  const woken = deferred();
  const stopListening = bus.listen({
    event: (event): void => {
      if (event.type === 'action-updated' && event.actionId === actionId && hasReached(event.receipt, until))
        woken.resolve();
    },
    closed: woken.resolve,
  });
  const stopWatching = onAbort(signal, woken.resolve);
  try {
    const receipt = await read();
    if (hasReached(receipt, until)) return receipt;
    await settlesWithin(woken.promise, timeoutMs);
    return await read();
  } finally {
    stopListening();
    stopWatching();
  }
}
