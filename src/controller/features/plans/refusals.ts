import { HqError } from '../../../shared/base/errors.ts';
import type { IPlanBlocker } from '../../contracts/plans/records.ts';

export const STALE_REVISION: IPlanBlocker = {
  reason: 'stale-revision',
  message: 'The plan is not at the expected revision. Read it again.',
};

export const STALE_RECORD: IPlanBlocker = {
  reason: 'stale-revision',
  message: 'coordination.json has changed since it was shown. Read it again.',
};

export const REVOKED: IPlanBlocker = { reason: 'revoked', message: 'The authorization was revoked.' };
export const COMPLETED: IPlanBlocker = { reason: 'completed', message: 'That work has been completed.' };
export const RESTARTED: IPlanBlocker = {
  reason: 'restarted',
  message: 'The authorization ended with the controller that gave it. Authorize the work again.',
};

export const SUPERSEDED: IPlanBlocker = {
  reason: 'superseded',
  message: 'That authorization is no longer the one in force.',
};

export function unauthorized(message: string): IPlanBlocker {
  return { reason: 'not-authorized', message };
}

export function writePending(actionId: string): IPlanBlocker {
  const message = `Action ${actionId} has not finished writing the plan. Send it again, or run "jg-agent-hq plan repair".`;
  return { reason: 'write-pending', message };
}

/** The error for work that the plan does not allow. */
export function closed({ reason, message }: IPlanBlocker): HqError {
  return new HqError('JG_AGENT_HQ_PLAN_CLOSED', message, { reason });
}

/** The error for a change that the plan's state rules out. */
export function ruledOut({ reason, message }: IPlanBlocker): HqError {
  return new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { reason });
}
