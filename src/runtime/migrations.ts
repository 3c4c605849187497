import { GUARD_TABLES } from '../actions/ledger/guards.ts';
import { KEPT_ITEM_TABLES } from '../actions/ledger/kept-items.ts';
import { LEDGER_TABLES } from '../actions/ledger/tables.ts';
import { COLLABORATION_TABLES } from '../collaboration/store/tables.ts';
import { JOURNAL_TABLES } from '../events/journal.ts';
import { HOST_TABLES } from '../host/records.ts';
import { PLAN_DECISION_TABLES } from '../plans/store/decision-tables.ts';
import { PLAN_TABLES } from '../plans/store/records.ts';
import { SESSION_TABLES } from '../sessions/records.ts';
import type { IMigration } from '../store/open.ts';
import { WORKTREE_TABLES } from '../worktrees/tables.ts';

/** Append only. A stored database's stamp holds the hash of the steps that made it, so an edited step would strand it. */
export const MIGRATIONS: readonly IMigration[] = [
  [...JOURNAL_TABLES, ...LEDGER_TABLES],
  SESSION_TABLES,
  COLLABORATION_TABLES,
  PLAN_TABLES,
  HOST_TABLES,
  [...KEPT_ITEM_TABLES, ...GUARD_TABLES, ...PLAN_DECISION_TABLES, ...WORKTREE_TABLES],
];
