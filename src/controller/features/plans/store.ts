// The plans' side of the store worker: decisions, pending writes, and the threads that are bound to a plan.

import type { IFeatureStore } from '../../core/feature-store.ts';
import { admitUnderPlan } from './store/admission.ts';
import { PLAN_OPERATIONS } from './store/operations.ts';

export const PLAN_STORE = { operations: PLAN_OPERATIONS, gate: { admit: admitUnderPlan } } satisfies IFeatureStore;
