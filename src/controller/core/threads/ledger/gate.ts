import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IJournalEvent } from '../../../contracts/events/events.ts';
import type { IJournalled } from '../../events/journal.ts';
import { journalled } from '../../events/journal.ts';
import type { IAdmitted, IAdmitting } from './admission.ts';
import { admit } from './admit.ts';
import { findThread } from './threads.ts';

/** How a feature takes part in the ledger's commits. Both steps run in the store worker, inside the transaction. */
export interface ILedgerGate {
  /** Wraps the admission of an action. It may throw to refuse, and may save records of its own after `next`. */
  admit?(db: IDatabase, admitting: IAdmitting, next: () => IAdmitted): IAdmitted;
  /** Updates the feature's records for a thread that this commit has changed. */
  threadChanged?(db: IDatabase, threadId: string, events: readonly IJournalEvent[]): void;
}

/**
 * The features' hooks into the ledger's commits. A worker serves one database, so they are set once, before its first
 * operation.
 */
let gates: readonly ILedgerGate[] = [];

export function setLedgerGates(all: readonly ILedgerGate[]): void {
  gates = all;
}

/**
 * Admits an action through every feature's `admit` hook. The hooks nest like middleware, and the first in the list is
 * the outermost.
 */
export function admitThroughGates(db: IDatabase, admitting: IAdmitting): IAdmitted {
  const admitFrom = (index: number): IAdmitted => {
    const gate = gates[index];
    if (!gate) return admit(db, admitting);
    return gate.admit ? gate.admit(db, admitting, () => admitFrom(index + 1)) : admitFrom(index + 1);
  };
  return admitFrom(0);
}

/**
 * Wraps an operation as `journalled` does, and also calls every feature's `threadChanged` hook for each thread that the
 * operation changed.
 */
export function gated<Input, Value>(
  operation: (db: IDatabase, input: Input) => Value,
): (db: IDatabase, input: Input) => IJournalled<Value> {
  const inner = journalled(operation);
  return journalled((db: IDatabase, input: Input): Value => {
    const { value, events } = inner(db, input);
    const threadIds = new Set(events.flatMap(({ threadId }) => threadId ?? []));
    // A fork locks its source thread, and unlocks it without an event on that thread, so the source counts as changed
    // too.
    const sources = [...threadIds].flatMap((id) => findThread(db, id)?.forkedFromThreadId ?? []);
    for (const threadId of [...threadIds, ...sources])
      for (const gate of gates) gate.threadChanged?.(db, threadId, events);
    return value;
  });
}
