// History's side of the store worker: the last observed state of sessions that other clients drive.

import type { IFeatureStore } from '../../core/store.ts';
import { HISTORY_OPERATIONS } from './records.ts';

export const HISTORY_STORE = { operations: HISTORY_OPERATIONS } satisfies IFeatureStore;
export { HISTORY_TABLES } from './records.ts';
