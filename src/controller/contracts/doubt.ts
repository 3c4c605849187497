// The error for a request that may or may not have been carried out. Callers must never treat it as a failure.
import { HqError, hasErrorCode, toHqError } from '../../shared/base/errors.ts';

const IN_DOUBT = 'in-doubt';

/**
 * Whether the request may have been carried out despite this error. The error's `actionId` names that request, if it
 * had an ID.
 */
export function isInDoubt(error: unknown): error is HqError & { reason: typeof IN_DOUBT } {
  return error instanceof HqError && error.reason === IN_DOUBT;
}

/** Whether the error is about reaching the controller or its store, and so says nothing of what was sent earlier. */
export function isOutOfReach(error: unknown): boolean {
  return hasErrorCode(
    error,
    'JG_AGENT_HQ_TRANSPORT_FAILED',
    'JG_AGENT_HQ_RUNTIME_NOT_RUNNING',
    'JG_AGENT_HQ_BUSY',
    'JG_AGENT_HQ_UNAVAILABLE',
    'JG_AGENT_HQ_STORE_FAILED',
    'JG_AGENT_HQ_STORAGE_INVALID',
    'JG_AGENT_HQ_ACTION_KEY_UNAVAILABLE',
    'JG_AGENT_HQ_INTERNAL',
  );
}

/**
 * Marks an error as one after which the request may have been carried out. An error that is marked already is returned
 * as it is.
 */
export function inDoubt(cause: unknown, actionId?: string): HqError {
  if (isInDoubt(cause)) return cause;
  const { code, message } = toHqError(cause);
  const advice = actionId
    ? `Action ${actionId} may have been carried out: check that before you repeat it under another ID.`
    : 'The request may have been carried out, or may be yet.';
  return new HqError(code, `${message} ${advice}`, { cause, reason: IN_DOUBT, actionId });
}
