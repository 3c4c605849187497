import { sha256 } from '../../shared/node/hash.ts';
import { HubError } from '../contracts/index.ts';
import type { IStatement } from './database/engine.ts';
import type { IDb, IReceiptRow } from './database/tables.ts';

/** A write under an idempotency key. */
export type IKeyedWrite = Pick<IReceiptRow, 'idempotency_key' | 'user_id' | 'operation'> & { digest: string };

/** `input` must be as its schema gave it, which puts the fields in one order. */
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
 * The receipt of the same write, made earlier. A key is taken once by each person, and once in each `place`, which is
 * a session or a project. Strangers elsewhere do not meet.
 */
export function matchReceipt(
  receipts: IReceiptRow[],
  attempt: IKeyedWrite,
  place: string | null,
): IReceiptRow | undefined {
  const rivals = receipts.filter(
    ({ idempotency_key, user_id, session_id, project_id, event_id }) =>
      idempotency_key === attempt.idempotency_key &&
      (user_id === attempt.user_id || place === (event_id ? session_id : project_id)),
  );
  const same = rivals.find(
    ({ user_id, operation, digest, session_id }) =>
      user_id === attempt.user_id &&
      operation === attempt.operation &&
      (digest ? digest === attempt.digest : session_id === place),
  );
  if (!same && rivals.length > 0) throw keyConflict();
  return same;
}

export async function findReceipt(
  db: IDb,
  attempt: IKeyedWrite,
  projectId: string | null,
): Promise<IReceiptRow | undefined> {
  return matchReceipt(await loadReceipts(db, [attempt.idempotency_key]), attempt, projectId);
}

/** It returns a row for each receipt, unless a write in another session has just taken its key. */
export function insertReceipts(db: IDb, receipts: IReceiptRow[]): IStatement {
  return db
    .insertInto('receipts')
    .values(receipts)
    .onConflict((conflict) => conflict.doNothing())
    .returning('user_id');
}

/** For a write that has the hub to itself, and appends nothing. */
export async function saveReceipt(
  db: IDb,
  attempt: IKeyedWrite,
  project_id: string,
  session_id: string | null = null,
): Promise<void> {
  await db.executeQuery(insertReceipts(db, [{ ...attempt, project_id, session_id, event_id: null }]));
}
