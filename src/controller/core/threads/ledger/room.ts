import { conflict } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { LIMITS } from '../../../contracts/limits.ts';
import { noPlace } from '../../../contracts/threads/places.ts';
import type { IEffect } from './effects.ts';
import { type IThreadRecord, OPEN_STATES, saveThread, threadsIn } from './threads.ts';

/**
 * How long a newly opened thread is safe from being closed to make room for another, while it waits for its first
 * input. `oneOff` is for a thread that exists only for that input.
 */
const FIRST_INPUT_MS = { oneOff: 30_000, other: 5000 };

function canBeEvicted(thread: IThreadRecord): boolean {
  const { state, isEvictable, hasBackgroundWork, pendingName, heldBy, internal, closeWhenIdle, updatedAt } = thread;
  // The age is an absolute value, so that a clock that was set back cannot protect the thread from being closed for
  // long.
  const awaitsInput =
    !internal.hasRunSinceOpen && Math.abs(Date.now() - updatedAt) < FIRST_INPUT_MS[closeWhenIdle ? 'oneOff' : 'other'];
  const isNeeded = awaitsInput || hasBackgroundWork || pendingName || heldBy || internal.isKeptOpen;
  return state === 'idle' && isEvictable && !isNeeded;
}

/**
 * At the limit of open threads, closes the longest-idle thread that may be closed to make room. If there is none, it
 * throws an error that tells the caller to wait.
 */
export function makeRoom(db: IDatabase): IEffect[] {
  const open = threadsIn(db, OPEN_STATES);
  if (open.length < LIMITS.openThreads) return [];
  const [victim] = open.filter(canBeEvicted).sort((a, b) => a.updatedAt - b.updatedAt);
  if (victim) {
    saveThread(db, { ...victim, state: 'closing' }, 'evicted');
    return [{ kind: 'close', threadId: victim.id }];
  }
  if (open.some(({ isEvictable, closeWhenIdle }) => isEvictable || closeWhenIdle)) throw noPlace();
  throw conflict(
    `${LIMITS.openThreads} threads are open, which is the limit, and none of them may be closed for you. Close one.`,
  );
}
