// The browser actions' side of the store worker: what a host's users asked for, and what came of it.

import type { IFeatureStore } from '../../core/store.ts';
import { BROWSER_ACTION_OPERATIONS } from './records.ts';

export const BROWSER_ACTION_STORE = { operations: BROWSER_ACTION_OPERATIONS } satisfies IFeatureStore;
export { BROWSER_ACTION_TABLES } from './records.ts';
