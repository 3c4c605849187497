import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import type { IPlanBlocker } from '../../../contracts/plans/records.ts';
import { isSameRevision } from '../../../contracts/plans/revision.ts';
import type { IExecutionContext } from '../../../contracts/plans/values.ts';
import { COMPLETED, STALE_REVISION, SUPERSEDED, unauthorized } from '../refusals.ts';
import { findPlan, type IBinding, type IGuard, type IInputScope, type IPlanRecord } from './records.ts';

// Each function returns the reason why some work may not continue, given its plan's last known state, or null if it
// may.

export function executionObjection(
  record: IPlanRecord | null,
  {
    authorizationId,
    milestoneId,
    mode,
    revision,
  }: Omit<IExecutionContext, 'kind' | 'mode'> & { mode?: string | undefined },
): IPlanBlocker | null {
  const { gate, closure } = record ?? {};
  if (gate?.authorizationId !== authorizationId)
    return closure?.authorizationId === authorizationId
      ? { reason: closure.reason, message: closure.message }
      : SUPERSEDED;
  if (!isSameRevision(gate.revision, revision)) return STALE_REVISION;
  if ((mode ?? gate.mode) !== gate.mode) return unauthorized(`The authorization is for the mode ${gate.mode}.`);
  if (gate.completedIds.includes(milestoneId)) return COMPLETED;
  return gate.openIds.includes(milestoneId) ? null : unauthorized('The authorization does not cover that milestone.');
}

export function bindingObjection(db: IDatabase, { directory, context }: IBinding): IPlanBlocker | null {
  const record = findPlan(db, directory);
  if (context.kind === 'execution') return executionObjection(record, context);
  const lease = record?.lease;
  if (lease?.invocationId !== context.invocationId || lease.revisionId !== context.revisionId)
    return unauthorized('That planning invocation has ended. While the revision lasts, revision-invoke makes another.');
  return lease.state === 'editing' ? null : unauthorized(lease.detail ?? "The plan's threads are still being stopped.");
}

export function guardObjection(db: IDatabase, { directory, revision }: IGuard): IPlanBlocker | null {
  return isSameRevision(findPlan(db, directory)?.revision, revision) ? null : STALE_REVISION;
}

export function scopeObjection(db: IDatabase, { binding, guard }: IInputScope): IPlanBlocker | null {
  return (binding && bindingObjection(db, binding)) ?? (guard && guardObjection(db, guard));
}
