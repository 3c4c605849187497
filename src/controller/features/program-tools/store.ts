// The program tools' side of the store worker: the record of every call.

import type { IFeatureStore } from '../../core/store.ts';
import { TOOL_CALL_OPERATIONS } from './records.ts';

export const PROGRAM_TOOL_STORE = { operations: TOOL_CALL_OPERATIONS } satisfies IFeatureStore;
export { TOOL_CALL_TABLES } from './records.ts';
