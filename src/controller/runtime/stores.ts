// The runtime's list of the parts of each feature that run in the store worker. Nothing here may load zod.

import {
  type IFeatureStore,
  type ILedgerGate,
  type IRestoreStep,
  LEDGER_OPERATIONS,
  restoreLedger,
} from '../core/store.ts';
import { BROWSER_ACTION_STORE } from '../features/browser-actions/store.ts';
import { CONFIG_STORE } from '../features/config/store.ts';
import { COST_STORE } from '../features/costs/store.ts';
import { HISTORY_STORE } from '../features/history/store.ts';
import { INBOX_STORE } from '../features/inbox/store.ts';
import { JOB_STORE } from '../features/jobs/store.ts';
import { NOTICE_STORE } from '../features/notifications/store.ts';
import { PLAN_STORE } from '../features/plans/store.ts';
import { PROGRAM_TOOL_STORE } from '../features/program-tools/store.ts';
import { RETENTION_STORE } from '../features/retention/store.ts';
import { SCHEDULE_STORE } from '../features/schedules/store.ts';
import { TASK_STORE } from '../features/tasks/store.ts';
import { WORKTREE_STORE } from '../features/worktrees/store.ts';
import { MAINTENANCE_OPERATIONS } from './maintenance-check.ts';
import { mergeTables } from './merge.ts';

const STORES = [
  { operations: LEDGER_OPERATIONS, restore: restoreLedger },
  { operations: MAINTENANCE_OPERATIONS },
  HISTORY_STORE,
  PLAN_STORE,
  TASK_STORE,
  WORKTREE_STORE,
  RETENTION_STORE,
  BROWSER_ACTION_STORE,
  PROGRAM_TOOL_STORE,
  CONFIG_STORE,
  COST_STORE,
  JOB_STORE,
  NOTICE_STORE,
  SCHEDULE_STORE,
  INBOX_STORE,
] as const;

const stores: readonly IFeatureStore[] = STORES;

export const OPERATIONS = mergeTables(STORES.map(({ operations }) => operations));

export type IAllOperations = typeof OPERATIONS;

export const LEDGER_GATES: readonly ILedgerGate[] = stores.flatMap(({ gate }) => gate ?? []);

/**
 * The steps that make an out-of-date database safe to open: a restored snapshot, or a database that has lost records.
 */
export const RESTORE_STEPS: readonly IRestoreStep[] = stores.flatMap(({ restore }) => restore ?? []);
