import type { IRequestState } from './values.ts';

export const FINISHED_STATES: readonly IRequestState[] = ['completed', 'failed', 'canceled'];

/**
 * Whether the request's state will never change again. Only that satisfies a parent's wait.
 *
 * @example
 * const open = requests.filter((request) => !isRequestFinished(request));
 */
export function isRequestFinished({ state }: { state: IRequestState }): boolean {
  return FINISHED_STATES.includes(state);
}
