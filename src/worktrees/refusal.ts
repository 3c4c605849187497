import { HqError } from '../contracts/errors.ts';

/** For a change that was admitted and then ruled out, before it touched anything. */
export function refusal(message: string): HqError {
  return new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { nativeRejection: true });
}
