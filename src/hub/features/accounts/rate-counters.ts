import { sha256 } from '../../../shared/node/hash.ts';
import { HubError } from '../../contracts/errors.ts';
import { type IDb, stamp } from '../../core/database/tables.ts';

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

/** How many uses each allows, and in how long. They are in the database, so restarts and more processes add nothing. */
const BUDGETS = {
  'failed sign-ins to one account from one address': [10, 15 * MINUTE],
  'failed sign-ins to one account': [100, 15 * MINUTE],
  'failed sign-ins from one address': [100, 15 * MINUTE],
  'codes for one mailbox in a minute': [1, MINUTE],
  'codes for one mailbox': [5, HOUR],
  'codes from one address': [30, HOUR],
  'uses of one challenge': [1, HOUR],
  mails: [500, HOUR],
} as const;

export type ISpending = [budget: keyof typeof BUDGETS, subject: string];

function nameOf([budget, subject]: ISpending): string {
  return sha256(`${budget}\n${subject}`);
}

/** Throws when one is used up, so that the transaction charges none. */
export async function spend(
  db: IDb,
  code: 'rate_limited' | 'registration_limited',
  ...all: ISpending[]
): Promise<void> {
  await db.deleteFrom('rate_counters').where('expires_at', '<=', stamp()).execute();
  for (const spending of all) {
    const [limit, windowMs] = BUDGETS[spending[0]];
    const { used, expires_at } = await db
      .insertInto('rate_counters')
      .values({ name: nameOf(spending), used: 1, expires_at: stamp(windowMs) })
      .onConflict((conflict) =>
        conflict.column('name').doUpdateSet((eb) => ({ used: eb('rate_counters.used', '+', 1) })),
      )
      .returning(['used', 'expires_at'])
      .executeTakeFirstOrThrow();
    if (used <= limit) continue;
    const retry_after_seconds = Math.ceil((Date.parse(expires_at) - Date.now()) / 1000);
    const message = `There have been too many ${spending[0]}. Try again in ${retry_after_seconds} seconds.`;
    throw new HubError(code, message, { details: { retry_after_seconds } });
  }
}

export async function refund(db: IDb, ...all: ISpending[]): Promise<void> {
  await db
    .updateTable('rate_counters')
    .set((eb) => ({ used: eb('used', '-', 1) }))
    .where('name', 'in', all.map(nameOf))
    .execute();
}

/** The lock of every transaction that spends, since two could otherwise take the same counters in opposite orders. */
export const BUDGET_LOCK = 'budgets';
