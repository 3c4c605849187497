// The tasks' side of the store worker: tasks, members, messages, requests and reports.

import type { IFeatureStore } from '../../core/store.ts';
import { followThread } from './store/gate.ts';
import { TASK_OPERATIONS } from './store/operations.ts';
import { restoreTasks } from './store/restore.ts';

export const TASK_STORE = {
  operations: TASK_OPERATIONS,
  gate: { threadChanged: followThread },
  restore: restoreTasks,
} satisfies IFeatureStore;
export { verifyReports } from './store/report-integrity.ts';
export { TASK_TABLES } from './store/tables.ts';
