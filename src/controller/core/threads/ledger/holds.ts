import { conflict } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IReceiptSummary } from '../../../contracts/threads/receipts.ts';
import { allRecords } from '../../store/records.ts';
import type { IEffect } from './effects.ts';
import { settleThread } from './lifecycle.ts';
import { type IThreadRecord, OPEN_STATES, threadsIn } from './threads.ts';

// A hold is a lock on a thread. A change that must not overlap a turn, such as a revert, takes one: queued input waits,
// and other changes are refused, until the change's outcome is known.

export function requireNoHold({ name, heldBy }: IThreadRecord): void {
  if (heldBy) throw conflict(`Thread ${name} is held by action ${heldBy}. Wait for that receipt.`);
}

/**
 * Unlocks the threads that an action has locked. `except` is a thread that the caller is already changing and will save
 * itself.
 */
export function releaseHolds(db: IDatabase, actionId: string, except: IThreadRecord): IEffect[] {
  if (except.heldBy === actionId) except.heldBy = null;
  return allRecords<IThreadRecord>(
    db,
    'SELECT record FROM hq_thread WHERE held_by = ? AND thread_id != ?',
    actionId,
    except.id,
  ).flatMap((thread) => settleThread(db, { ...thread, heldBy: null }, 'released'));
}

export function openThreadsOf(db: IDatabase, provider: string): IThreadRecord[] {
  return threadsIn(db, [...OPEN_STATES, 'closing']).filter((thread) => thread.provider === provider);
}

/**
 * Throws while a sign-in or sign-out of the provider is pending, or has become uncertain since the controller started.
 */
export function requireSettledAccount(db: IDatabase, provider: string): void {
  const [change] = allRecords<IReceiptSummary>(
    db,
    `SELECT record FROM hq_action INDEXED BY hq_action_unfinished WHERE stage != 'final' AND thread_id IS NULL AND stage != 'unknown'
     AND json_extract(record, '$.provider') = ? AND json_extract(record, '$.sequence') > (SELECT head FROM temp.hq_run)`,
    provider,
  );
  if (!change) return;
  const advice =
    change.delivery === 'uncertain'
      ? 'Check the account, then restart the controller'
      : 'Finish it, or send account-login-cancel';
  throw conflict(`The ${provider} account is being changed by action ${change.id}. ${advice}.`);
}
