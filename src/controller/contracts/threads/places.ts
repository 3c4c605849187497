// The error that tells a caller to send its action again, because the limit of open threads is reached and the action
// must wait for one of them to close.
import { HqError, hasErrorCode } from '../../../shared/base/errors.ts';
import { LIMITS } from '../limits.ts';

const NO_PLACE = 'no-place';

export function noPlace(): HqError {
  const message = `${LIMITS.openThreads} threads are open and in use, which is the limit. Nothing was recorded. Send this again to go on waiting for a place.`;
  return new HqError('JG_AGENT_HQ_BUSY', message, { reason: NO_PLACE });
}

export function isNoPlace(error: unknown): error is HqError {
  return hasErrorCode(error, 'JG_AGENT_HQ_BUSY') && error.reason === NO_PLACE;
}
