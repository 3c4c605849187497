// The jobs' side of the store worker.

import type { IFeatureStore } from '../../core/store.ts';
import { JOB_GATE } from './store/gate.ts';
import { JOB_OPERATIONS, restoreJobs } from './store/operations.ts';

export { JOB_TABLES, notFound, requireBatch, requireJob } from './store/records.ts';
export { findEarlier, type IRequestIdentity, once } from './store/requests.ts';
export { hasOpenJobs } from './store/running.ts';
export { type IPreparedWork, type IWorkIds, insertWork } from './store/starting.ts';
export { viewBatch } from './store/views.ts';

export const JOB_STORE = { operations: JOB_OPERATIONS, gate: JOB_GATE, restore: restoreJobs } satisfies IFeatureStore;
