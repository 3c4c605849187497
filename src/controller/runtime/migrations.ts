import { JOURNAL_TABLES } from '../core/events/journal.ts';
import { TRANSITION_INDEX } from '../core/events/transitions.ts';
import type { IMigration } from '../core/store/open.ts';
import { GUARD_TABLES } from '../core/threads/ledger/guards.ts';
import { KEPT_ITEM_TABLES } from '../core/threads/ledger/kept-items.ts';
import { LEDGER_TABLES } from '../core/threads/ledger/tables.ts';
import { HOST_TABLES } from '../features/browser-actions/records.ts';
import { SESSION_TABLES } from '../features/history/records.ts';
import { PLAN_DECISION_TABLES } from '../features/plans/store/decision-tables.ts';
import { PLAN_TABLES } from '../features/plans/store/records.ts';
import { COLLABORATION_TABLES } from '../features/tasks/store/tables.ts';
import { WORKTREE_TABLES } from '../features/worktrees/tables.ts';

/** Append only. A stored database's stamp holds the hash of the steps that made it, so an edited step would strand it. */
export const MIGRATIONS: readonly IMigration[] = [
  [...JOURNAL_TABLES, ...LEDGER_TABLES],
  [...SESSION_TABLES, TRANSITION_INDEX],
  COLLABORATION_TABLES,
  PLAN_TABLES,
  HOST_TABLES,
  [...KEPT_ITEM_TABLES, ...GUARD_TABLES, ...PLAN_DECISION_TABLES, ...WORKTREE_TABLES],
];
