// Rate limits on sign-ins and mails. The counters are in the database, so they survive restarts and span processes.

import { sha256 } from '../../../shared/node/hash.ts';
import { HubError } from '../../contracts/index.ts';
import { type IDb, timestamp } from '../../core/index.ts';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

/**
 * Each limit's number of uses, and its window in milliseconds. A name is shown in errors and is part of a stored key.
 */
const RATE_LIMITS = {
  'failed sign-ins to one account from one address': [10, 15 * MINUTE],
  'failed sign-ins to one account': [100, 15 * MINUTE],
  'failed sign-ins from one address': [100, 15 * MINUTE],
  'codes for one mailbox in a minute': [1, MINUTE],
  'codes for one mailbox': [5, HOUR],
  'codes from one address': [30, HOUR],
  'uses of one challenge': [1, HOUR],
  mails: [500, HOUR],
} as const;

export type IRateCounter = [limitName: keyof typeof RATE_LIMITS, subject: string];

function nameOf([limitName, subject]: IRateCounter): string {
  return sha256(`${limitName}\n${subject}`);
}

/** Adds one to each counter. Throws if any passes its limit, which rolls all of them back. */
export async function charge(
  db: IDb,
  code: 'rate_limited' | 'registration_limited',
  ...counters: IRateCounter[]
): Promise<void> {
  await db.deleteFrom('rate_counters').where('expires_at', '<=', timestamp()).execute();
  for (const counter of counters) {
    const [limit, windowMs] = RATE_LIMITS[counter[0]];
    const { used, expires_at } = await db
      .insertInto('rate_counters')
      .values({ name: nameOf(counter), used: 1, expires_at: timestamp(windowMs) })
      .onConflict((conflict) =>
        conflict.column('name').doUpdateSet((eb) => ({ used: eb('rate_counters.used', '+', 1) })),
      )
      .returning(['used', 'expires_at'])
      .executeTakeFirstOrThrow();
    if (used <= limit) continue;
    const retry_after_seconds = Math.ceil((Date.parse(expires_at) - Date.now()) / 1000);
    const message = `There have been too many ${counter[0]}. Try again in ${retry_after_seconds} seconds.`;
    throw new HubError(code, message, { details: { retry_after_seconds } });
  }
}

/** Takes back a `charge`, so that a successful sign-in does not count as a failed one. */
export async function refund(db: IDb, ...counters: IRateCounter[]): Promise<void> {
  await db
    .updateTable('rate_counters')
    .set((eb) => ({ used: eb('used', '-', 1) }))
    .where('name', 'in', counters.map(nameOf))
    .execute();
}

/** The lock for every transaction that calls `charge`. Without it, two could deadlock on the same counters. */
export const RATE_LOCK = 'budgets';
