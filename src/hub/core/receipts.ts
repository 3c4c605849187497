// Idempotency. A write with a key stores a receipt in its transaction, and a repeat of the write finds that receipt.

import { sha256 } from '../../shared/node/hash.ts';
import { HubError } from '../contracts/index.ts';
import type { IStatement } from './database/engine.ts';
import type { IDb, IReceiptRow } from './database/tables.ts';

/** Identifies a write by its idempotency key, its user, its operation and a hash of its input. */
export type IKeyedWrite = Pick<IReceiptRow, 'idempotency_key' | 'user_id' | 'operation'> & { digest: string };

/** `input` must be the output of the route's schema, which fixes the order of its fields and so its hash. */
export function keyedWriteOf(operation: string, user_id: string, input: { idempotency_key: string }): IKeyedWrite {
  return { idempotency_key: input.idempotency_key, user_id, operation, digest: sha256(JSON.stringify(input)) };
}

export function keyConflict(): HubError {
  return new HubError('idempotency_conflict', 'That idempotency_key was used for something else. Use a new one.');
}

export function loadReceipts(db: IDb, keys: string[]): Promise<IReceiptRow[]> {
  return db.selectFrom('receipts').selectAll().where('idempotency_key', 'in', keys).execute();
}

/**
 * Finds the receipt of an earlier, identical write, and throws if the key was used for a different one. A key must be
 * unique for its user, and within its `scope`, which is a session or a project. Other users may use it elsewhere.
 */
export function matchReceipt(
  receipts: IReceiptRow[],
  attempt: IKeyedWrite,
  scope: string | null,
): IReceiptRow | undefined {
  const sameKey = receipts.filter(
    ({ idempotency_key, user_id, session_id, project_id, event_id }) =>
      idempotency_key === attempt.idempotency_key &&
      (user_id === attempt.user_id || scope === (event_id ? session_id : project_id)),
  );
  const same = sameKey.find(
    ({ user_id, operation, digest, session_id }) =>
      user_id === attempt.user_id &&
      operation === attempt.operation &&
      (digest ? digest === attempt.digest : session_id === scope),
  );
  if (!same && sameKey.length > 0) throw keyConflict();
  return same;
}

/** Loads and matches the receipt of a write that appends no event. `projectId` is null when it creates a project. */
export async function findReceipt(
  db: IDb,
  attempt: IKeyedWrite,
  projectId: string | null,
): Promise<IReceiptRow | undefined> {
  return matchReceipt(await loadReceipts(db, [attempt.idempotency_key]), attempt, projectId);
}

/** A statement that returns a row for each receipt, except one whose key a write in another session has just taken. */
export function insertReceipts(db: IDb, receipts: IReceiptRow[]): IStatement {
  return db
    .insertInto('receipts')
    .values(receipts)
    .onConflict((conflict) => conflict.doNothing())
    .returning('user_id');
}

/** Saves the receipt of a write that holds the `WHOLE_HUB` lock. Writes in a session use `SessionLog.addReceipt`. */
export async function saveReceipt(
  db: IDb,
  attempt: IKeyedWrite,
  project_id: string,
  session_id: string | null = null,
): Promise<void> {
  await db.executeQuery(insertReceipts(db, [{ ...attempt, project_id, session_id, event_id: null }]));
}
