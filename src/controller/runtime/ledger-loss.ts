// Runs in the store worker. It notices a database that has lost commits, and treats that database as it would a
// restored snapshot.

import { randomUUID } from 'node:crypto';
import { type IDatabase, inTransaction } from '../../shared/node/sqlite.ts';
import {
  hideThreads,
  type IStoreIdentity,
  type IStoreWatcher,
  type ITestimony,
  journalHead,
  lastActionPosition,
  markLost,
  noteActionsAfter,
  readWitness,
  setLedgerId,
  skipToSequence,
  Witness,
} from '../core/store.ts';
import { statePaths } from '../system/state-root.ts';
import { RESTORE_STEPS } from './stores.ts';

function accountForLoss(db: IDatabase, { count, notes }: ITestimony): Partial<IStoreIdentity> {
  const head = journalHead(db);
  const ledgerId = randomUUID();
  hideThreads(db, []);
  const lostCount = inTransaction(db, (): number => {
    setLedgerId(db, ledgerId);
    skipToSequence(db, count);
    for (const step of RESTORE_STEPS) step(db);
    return markLost(db, notes);
  });
  const warning = `It has lost ${count - head} events, with the records of ${lostCount} actions. It is treated as a restored one: those actions, and its threads, are uncertain.`;
  return { ledgerId, warning };
}

export function watchLedger(db: IDatabase, stateRoot: string): IStoreWatcher {
  const path = statePaths(stateRoot).witness;
  const testimony = readWitness(path);
  const identity = testimony.count > journalHead(db) ? accountForLoss(db, testimony) : {};
  let count = journalHead(db);
  let position = lastActionPosition(db);
  const witness = new Witness(path, { count, notes: testimony.notes });
  const committed = (): void => {
    try {
      const head = journalHead(db);
      if (head === count) return;
      witness.record({ count: head, notes: noteActionsAfter(db, position) });
      count = head;
      position = lastActionPosition(db);
    } catch {
      // The file that counts commits, by which a loss is detected, could not be written, as on a disk that has just
      // filled. The commit stands, and the file catches up after the next one.
    }
  };
  return { identity, committed, close: () => witness.close() };
}
