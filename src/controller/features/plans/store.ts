// The plans' side of the store worker: decisions, pending writes, and the threads that are bound to a plan.

import type { IFeatureStore } from '../../core/store.ts';
import { admitUnderPlan } from './store/admission.ts';
import { PLAN_OPERATIONS } from './store/operations.ts';

export const PLAN_STORE = { operations: PLAN_OPERATIONS, gate: { admit: admitUnderPlan } } satisfies IFeatureStore;
export { PLAN_DECISION_TABLES } from './store/decision-tables.ts';
export { guardObjection } from './store/objections.ts';
export { PLAN_TABLES } from './store/records.ts';
export { boundRevisions, registeredPlans } from './store/snapshot-reads.ts';
export { firstPendingWrite } from './store/writes.ts';
