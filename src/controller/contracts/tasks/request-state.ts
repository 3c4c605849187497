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
