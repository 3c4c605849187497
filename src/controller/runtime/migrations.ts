import {
  GUARD_TABLES,
  type IMigration,
  JOURNAL_TABLES,
  KEPT_ITEM_TABLES,
  LEDGER_TABLES,
  SETUP_TABLES,
  SPENDING_TABLES,
  TRANSITION_INDEX,
} from '../core/store.ts';
import { BROWSER_ACTION_TABLES } from '../features/browser-actions/store.ts';
import { CONFIG_TABLES } from '../features/config/store.ts';
import { HISTORY_TABLES } from '../features/history/store.ts';
import { INBOX_TABLES } from '../features/inbox/store.ts';
import { JOB_TABLES } from '../features/jobs/store.ts';
import { NOTICE_TABLES } from '../features/notifications/store.ts';
import { PLAN_DECISION_TABLES, PLAN_TABLES } from '../features/plans/store.ts';
import { TOOL_CALL_TABLES } from '../features/program-tools/store.ts';
import { SCHEDULE_TABLES } from '../features/schedules/store.ts';
import { TASK_TABLES } from '../features/tasks/store.ts';

/**
 * The schema's steps. Only append to this list: a database stores the hash of the steps that made it, and would not
 * open after one was edited.
 */
export const MIGRATIONS: readonly IMigration[] = [
  [...JOURNAL_TABLES, ...LEDGER_TABLES],
  [...HISTORY_TABLES, TRANSITION_INDEX],
  TASK_TABLES,
  PLAN_TABLES,
  BROWSER_ACTION_TABLES,
  [...KEPT_ITEM_TABLES, ...GUARD_TABLES, ...PLAN_DECISION_TABLES],
  [...SETUP_TABLES, ...TOOL_CALL_TABLES],
  [...CONFIG_TABLES, ...SPENDING_TABLES, ...JOB_TABLES, ...NOTICE_TABLES, ...SCHEDULE_TABLES],
  INBOX_TABLES,
];
