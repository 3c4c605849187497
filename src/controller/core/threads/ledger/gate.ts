import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IJournalEvent } from '../../../contracts/events/events.ts';
import { type IJournalled, journalled } from '../../events/journal.ts';
import { findThread } from './threads.ts';

/** Lets a feature above the ledger keep its records in step with a thread, in the commit that changed the thread. */
export interface ILedgerGate {
  threadChanged(db: IDatabase, threadId: string, events: readonly IJournalEvent[]): void;
}

/** Like `journalled`, and tells the gate of each thread that the operation changed. */
export function gated<Input, Value>(
  gate: ILedgerGate,
  operation: (db: IDatabase, input: Input) => Value,
): (db: IDatabase, input: Input) => IJournalled<Value> {
  const inner = journalled(operation);
  return journalled((db: IDatabase, input: Input): Value => {
    const { value, events } = inner(db, input);
    const threadIds = new Set(events.flatMap(({ threadId }) => threadId ?? []));
    // A fork holds its source, and lets go of it without an event there.
    const sources = [...threadIds].flatMap((id) => findThread(db, id)?.forkedFromThreadId ?? []);
    for (const threadId of [...threadIds, ...sources]) gate.threadChanged(db, threadId, events);
    return value;
  });
}
