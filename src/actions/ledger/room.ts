import { conflict } from '../../contracts/errors.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IDatabase } from '../../platform/sqlite.ts';
import type { IEffect } from './effects.ts';
import { OPEN_STATES, saveThread, threadsIn } from './threads.ts';

/** At the cap, closes the evictable thread that has been idle longest. */
export function makeRoom(db: IDatabase): IEffect[] {
  const open = threadsIn(db, OPEN_STATES);
  if (open.length < LIMITS.openThreads) return [];
  const [victim] = open
    .filter(
      ({ state, isEvictable, hasBackgroundWork, pendingName, heldBy, internal }) =>
        state === 'idle' && isEvictable && !hasBackgroundWork && !pendingName && !heldBy && !internal.isKeptOpen,
    )
    .sort((a, b) => a.updatedAt - b.updatedAt);
  if (!victim) {
    throw conflict(
      `${LIMITS.openThreads} threads are open, which is the limit, and none can be closed for you. Close one, or wait for a turn or a task to end.`,
    );
  }
  saveThread(db, { ...victim, state: 'closing' }, 'evicted');
  return [{ kind: 'close', threadId: victim.id }];
}
