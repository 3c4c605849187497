import { conflict } from '../../../../shared/base/errors.ts';
import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { allRecords, getRecord, type IEffect } from '../../../core/store.ts';
import { RESTARTED, REVOKED } from '../refusals.ts';
import { savePlanDecisions } from './decision-tables.ts';
import { applyFacts, closeGate } from './gate.ts';
import {
  findPlan,
  type ILease,
  type IPlanFacts,
  type IPlanRecord,
  type IPlanView,
  type IWriteIntent,
  savePlan,
} from './records.ts';
import { viewThreads } from './threads.ts';

const PENDING = 'hq_plan_action WHERE directory = ? AND pending IS NOT NULL';

function recordFor(db: IDatabase, { directory, revision }: IPlanFacts): IPlanRecord {
  return findPlan(db, directory) ?? { directory, revision, gate: null, closure: null, lease: null };
}

export function pendingPlanActionId(db: IDatabase, directory: string): string | null {
  return db.get<{ id: string }>(`SELECT id FROM ${PENDING}`, directory)?.id ?? null;
}

/** The directory of some plan that has a pending write. */
export function firstPendingWrite(db: IDatabase): string | undefined {
  return db.get<{ directory: string }>('SELECT directory FROM hq_plan_action WHERE pending IS NOT NULL')?.directory;
}

export function readPlanWrite(db: IDatabase, directory: string): IWriteIntent | undefined {
  return getRecord(db, `SELECT pending AS record FROM ${PENDING}`, directory);
}

export function observePlan(
  db: IDatabase,
  { facts, isNeeded }: { facts: IPlanFacts; isNeeded: boolean },
): IPlanView & { effects: IEffect[] } {
  const { directory } = facts;
  if (isNeeded && !findPlan(db, directory)) savePlan(db, recordFor(db, facts));
  const effects = applyFacts(db, facts);
  return {
    effects,
    record: findPlan(db, directory),
    pendingActionId: pendingPlanActionId(db, directory),
    ...viewThreads(db, directory),
  };
}

/** Looks up an earlier attempt at the same change. Throws if its ID was used for anything else. */
export function findPlanAction(
  db: IDatabase,
  { id, digest }: Pick<IWriteIntent, 'id' | 'digest'>,
): 'pending' | 'completed' | null {
  const sql = 'SELECT digest, pending IS NOT NULL AS isPending FROM hq_plan_action WHERE id = ?';
  const found = db.get<{ digest: string; isPending: number }>(sql, id);
  if (found && found.digest !== digest)
    throw conflict(`Action ID ${id} was already used with other content. Use a new ID.`);
  return found ? (found.isPending ? 'pending' : 'completed') : null;
}

/**
 * Records a write of a plan's files before it is made. `facts` describe the files as they will be, so work that the
 * change disallows stops first.
 */
export function preparePlanWrite(
  db: IDatabase,
  { intent, facts }: { intent: IWriteIntent; facts: IPlanFacts },
): { effects: IEffect[] } {
  db.run(
    'INSERT INTO hq_plan_action VALUES (?, ?, ?, ?)',
    intent.id,
    facts.directory,
    intent.digest,
    JSON.stringify(intent),
  );
  savePlan(db, recordFor(db, facts));
  return { effects: applyFacts(db, facts) };
}

/**
 * Marks a pending write as done. If an earlier controller prepared the write, any permission that it was to give is
 * dropped.
 */
export function completePlanWrite(
  db: IDatabase,
  { directory, runtimeEpoch }: { directory: string; runtimeEpoch: string },
): void {
  const intent = readPlanWrite(db, directory);
  if (!intent) return;
  // A write that was left pending in format 5 has its record only as the file's new content.
  const record = intent.record ?? intent.changes.find(({ name }) => name === 'coordination.json')?.source;
  if (record) savePlanDecisions(db, { directory, record });
  db.run(
    intent.isPassing
      ? 'DELETE FROM hq_plan_action WHERE id = ?'
      : 'UPDATE hq_plan_action SET pending = NULL WHERE id = ?',
    intent.id,
  );
  savePlan(db, {
    ...(findPlan(db, directory) as IPlanRecord),
    ...(intent.runtimeEpoch === runtimeEpoch && intent.grant),
  });
}

export function abandonPlanWrite(db: IDatabase, directory: string): void {
  db.run(`DELETE FROM ${PENDING}`, directory);
  savePlan(db, findPlan(db, directory) as IPlanRecord);
}

export function revokeGate(
  db: IDatabase,
  { directory, authorizationId }: { directory: string; authorizationId: string | undefined },
): { effects: IEffect[] } {
  const record = findPlan(db, directory);
  const gate = record?.gate;
  const isMeant = gate && (authorizationId ?? gate.authorizationId) === gate.authorizationId;
  return { effects: isMeant ? closeGate(db, record, gate, REVOKED) : [] };
}

export function settleLease(
  db: IDatabase,
  { directory, invocationId, detail }: { directory: string } & Pick<ILease, 'invocationId' | 'detail'>,
): void {
  const record = findPlan(db, directory);
  if (record?.lease?.invocationId !== invocationId) return;
  savePlan(db, { ...record, lease: { ...record.lease, state: detail === null ? 'editing' : 'blocked', detail } });
}

/**
 * Ends every permission to carry out or edit a plan. It runs when a controller starts, since none may outlive the
 * controller that gave it.
 */
export function endPlanAuthority(db: IDatabase): void {
  const sql =
    "SELECT record FROM hq_plan_registration WHERE coalesce(json_extract(record, '$.gate'), json_extract(record, '$.lease')) IS NOT NULL";
  for (const record of allRecords<IPlanRecord>(db, sql)) {
    const { gate } = record;
    const closure = gate
      ? { ...RESTARTED, authorizationId: gate.authorizationId, interruptedActionIds: [] }
      : record.closure;
    savePlan(db, { ...record, gate: null, closure, lease: null });
  }
}
