import type { IRequestSummary } from './records.ts';
import type { IRequestState } from './values.ts';

export const FINISHED_STATES: readonly IRequestState[] = ['completed', 'failed', 'canceled'];

/**
 * Whether a task request's state will never change again. A parent that waits for it counts only such a state as
 * finished.
 *
 * @example
 * const open = requests.filter((request) => !isRequestFinished(request));
 */
export function isRequestFinished({ state }: { state: IRequestState }): boolean {
  return FINISHED_STATES.includes(state);
}

/** What a person has to do before a task request goes on: answer it, give its task more turns, start it, or resume its task. */
export type IRequestNeed = 'answer' | 'turns' | 'dispatch' | 'resume';

export function needOfRequest(request: IRequestSummary): IRequestNeed | null {
  const { state, dispatchBlockedReason: reason, requiredAuthority, parentRequestId } = request;
  if (state === 'needs-input') return requiredAuthority === 'operator' || parentRequestId === null ? 'answer' : null;
  if (state === 'paused' || state === 'interrupted' || state === 'uncertain') return 'resume';
  if (state !== 'pending' || reason === null || reason === 'agent-busy' || reason === 'concurrency-limit') return null;
  return reason === 'turn-limit' ? 'turns' : reason === 'awaiting-dispatch' ? 'dispatch' : 'resume';
}
