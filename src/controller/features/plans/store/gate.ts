import { isDeepStrictEqual } from 'node:util';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IPlanBlocker } from '../../../contracts/plans/records.ts';
import { isSameRevision } from '../../../contracts/plans/revision.ts';
import {
  admitOwn,
  changeReceipt,
  type IEffect,
  type IThreadRecord,
  OPEN_STATES,
  receiptsAt,
  threadsIn,
} from '../../../core/store.ts';
import { REVOKED, STALE_REVISION, SUPERSEDED } from '../refusals.ts';
import { bindingObjection, scopeObjection } from './objections.ts';
import { findPlan, type IGate, type IPlanFacts, type IPlanRecord, savePlan, scopeOf } from './records.ts';

export function interrupt(
  db: IDatabase,
  { id: threadId, activeActionId, activeTurnId, internal }: IThreadRecord,
): IEffect[] {
  return internal.isInterrupting || !(activeActionId ?? activeTurnId)
    ? []
    : admitOwn(db, { kind: 'interrupt', threadId });
}

/**
 * Pauses each queued input that its plan no longer allows, and interrupts each such turn, unless the reason is that its
 * work was completed.
 */
export function enforce(db: IDatabase, directory: string): { effects: IEffect[]; interruptedActionIds: string[] } {
  const effects: IEffect[] = [];
  const interruptedActionIds: string[] = [];
  for (const thread of threadsIn(db, OPEN_STATES)) {
    for (const input of receiptsAt(db, thread.id, 'queued')) {
      if (!input.isPaused && scopeObjection(db, scopeOf(db, thread.id, input.id)))
        changeReceipt(db, input, { kind: 'pause' });
    }
    const { binding } = scopeOf(db, thread.id, thread.activeActionId);
    const objection = binding?.directory === directory && bindingObjection(db, binding);
    if (!objection || objection.reason === 'completed') continue;
    effects.push(...interrupt(db, thread));
    if (thread.activeActionId) interruptedActionIds.push(thread.activeActionId);
  }
  return { effects, interruptedActionIds };
}

function lapseOf(gate: IGate, facts: IPlanFacts): IPlanBlocker | null {
  if (facts.blocker)
    return {
      ...facts.blocker,
      message: `The authorization ended for good, when this was found: ${facts.blocker.message}`,
    };
  if (facts.authorizationId !== gate.authorizationId) return SUPERSEDED;
  if (facts.isRevoked) return REVOKED;
  return isSameRevision(facts.revision, gate.revision) ? null : STALE_REVISION;
}

/** Ends the authorization permanently, and stops the work that ran under it. */
export function closeGate(
  db: IDatabase,
  record: IPlanRecord,
  { authorizationId }: IGate,
  lapse: IPlanBlocker,
): IEffect[] {
  const closure = { ...lapse, authorizationId, interruptedActionIds: [] };
  savePlan(db, { ...record, gate: null, closure });
  const { effects, interruptedActionIds } = enforce(db, record.directory);
  if (interruptedActionIds.length > 0)
    savePlan(db, { ...record, gate: null, closure: { ...closure, interruptedActionIds } });
  return effects;
}

/**
 * Updates the ledger's record of a plan from the current state of its files. It ends any permission to carry out or
 * edit the plan that the files no longer support.
 */
export function applyFacts(db: IDatabase, facts: IPlanFacts): IEffect[] {
  const old = findPlan(db, facts.directory);
  if (!old) return [];
  const record = {
    ...old,
    revision: facts.revision,
    lease: old.lease?.invocationId === facts.invocationId ? old.lease : null,
  };
  const { gate } = old;
  const lapse = gate && lapseOf(gate, facts);
  if (lapse) return closeGate(db, record, gate, lapse);
  if (gate) {
    const done = new Set(facts.completedIds);
    const completedIds = [...gate.completedIds, ...gate.openIds.filter((id) => done.has(id))];
    record.gate = { ...gate, openIds: gate.openIds.filter((id) => !done.has(id)), completedIds };
  }
  return isDeepStrictEqual(record, old) ? [] : enforce(db, savePlan(db, record).directory).effects;
}
