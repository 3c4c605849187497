import { onAbort } from '../../../shared/base/async.ts';

/**
 * For an approval's handler to return: it gives no answer, and keeps the wait on the turn going until the approval has
 * been answered elsewhere or has expired. `signal` is the handler's own.
 */
export function leavePending(signal: AbortSignal): Promise<undefined> {
  return new Promise((resolve) => onAbort(signal, () => resolve(undefined)));
}
