// Retention's side of the store worker: the steps of pruning, and the size of the database.

import type { IFeatureStore } from '../../core/store.ts';
import { RETENTION_OPERATIONS } from './records.ts';

export const RETENTION_STORE = { operations: RETENTION_OPERATIONS } satisfies IFeatureStore;
