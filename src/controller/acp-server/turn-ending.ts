// Tells the editor how a turn ended. The protocol has no stop reason for a failure, so that is an error.

import type { StopReason } from '@agentclientprotocol/sdk';
import { conflict, HqError } from '../../shared/base/errors.ts';
import type { ITurnOutcome } from '../client/index.ts';

/** The error for a turn that failed, is uncertain or never ran. Undefined for any other. */
export function failureOf({ status, failure, actionId }: ITurnOutcome): HqError | undefined {
  if (status === 'failed') return HqError.fromBody(failure);
  if (status === 'paused')
    return conflict(
      'The prompt has not run, because the turn before it did not complete. Send it again if it still applies.',
    );
  if (status !== 'uncertain') return undefined;
  const message = `It is uncertain how the turn ended: it may have run in whole or in part, and it will not be sent again. ${failure?.message ?? ''}`;
  return new HqError('JG_AGENT_HQ_UNAVAILABLE', message.trim(), { reason: 'in-doubt', actionId });
}

/** The stop reason of a prompt. It throws unless the turn completed or was stopped. */
export function stopReasonOf(outcome: ITurnOutcome, wasCanceled: boolean): StopReason {
  const failure = failureOf(outcome);
  if (failure) throw failure;
  // The protocol requires `cancelled` after a cancellation, even one that came too late.
  return outcome.status === 'completed' && !wasCanceled ? 'end_turn' : 'cancelled';
}
