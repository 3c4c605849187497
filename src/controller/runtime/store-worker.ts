import { serveStore } from '../core/store/worker.ts';
import { ledgerOperations } from '../core/threads/ledger/operations.ts';
import { HOST_OPERATIONS } from '../features/browser-actions/records.ts';
import { SESSION_OPERATIONS } from '../features/history/records.ts';
import { admitUnderPlan } from '../features/plans/store/admission.ts';
import { PLAN_OPERATIONS } from '../features/plans/store/operations.ts';
import { RETENTION_OPERATIONS } from '../features/retention/records.ts';
import { COLLABORATION_GATE } from '../features/tasks/store/gate.ts';
import { COLLABORATION_OPERATIONS } from '../features/tasks/store/operations.ts';
import { WORKTREE_OPERATIONS } from '../features/worktrees/records.ts';
import { watchLedger } from './ledger-loss.ts';
import { MAINTENANCE_OPERATIONS } from './maintenance-check.ts';
import { MIGRATIONS } from './migrations.ts';

const OPERATIONS = {
  ...ledgerOperations(COLLABORATION_GATE, admitUnderPlan),
  ...PLAN_OPERATIONS,
  ...SESSION_OPERATIONS,
  ...COLLABORATION_OPERATIONS,
  ...RETENTION_OPERATIONS,
  ...WORKTREE_OPERATIONS,
  ...HOST_OPERATIONS,
  ...MAINTENANCE_OPERATIONS,
};

await serveStore(MIGRATIONS, OPERATIONS, watchLedger);
