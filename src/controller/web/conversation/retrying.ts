import { hasErrorCode } from '../../../shared/base/errors.ts';
import { delay } from '../../../shared/base/retry.ts';
import { isInDoubt } from '../../contracts/doubt.ts';

const PAUSE_MS = 1000;

/** Repeats a call that is safe to repeat, for as long as it fails for lack of a connection or of a running controller. */
export async function untilAnswered<Value>(call: () => Promise<Value>, stopped: AbortSignal): Promise<Value> {
  for (;;) {
    stopped.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      const isOutOfReach = hasErrorCode(
        error,
        'JG_AGENT_HQ_TRANSPORT_FAILED',
        'JG_AGENT_HQ_RUNTIME_NOT_RUNNING',
        'JG_AGENT_HQ_UNAUTHENTICATED',
      );
      // A conflict after a lost answer is in doubt for good, so the call would never get further.
      if (!isOutOfReach && (!isInDoubt(error) || hasErrorCode(error, 'JG_AGENT_HQ_ACTION_CONFLICT'))) throw error;
    }
    await delay(PAUSE_MS, stopped);
  }
}
