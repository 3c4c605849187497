import { delay } from '../../shared/base/retry.ts';

/** The time of day is read again this often during a wait, since a machine's sleep or a change of its clock wakes no timer. */
const RECHECK_MS = 15_000;

/** The time by which jobs, quotas and schedules go. A test can give the controller one of its own. */
export interface IClock {
  /** Unix milliseconds. */
  now(): number;
  /** Resolves once `now()` has reached this time, which may be infinite, or the signal aborts. */
  until(time: number, signal: AbortSignal): Promise<void>;
}

export const SYSTEM_CLOCK: IClock = {
  now: (): number => Date.now(),
  until: async (time: number, signal: AbortSignal): Promise<void> => {
    while (!signal.aborted && Date.now() < time) await delay(Math.min(time - Date.now(), RECHECK_MS), signal);
  },
};
