import { ledgerOperations } from '../actions/ledger/operations.ts';
import { COLLABORATION_GATE } from '../collaboration/store/gate.ts';
import { COLLABORATION_OPERATIONS } from '../collaboration/store/operations.ts';
import { HOST_OPERATIONS } from '../host/records.ts';
import { admitUnderPlan } from '../plans/store/admission.ts';
import { PLAN_OPERATIONS } from '../plans/store/operations.ts';
import { RETENTION_OPERATIONS } from '../retention/records.ts';
import { SESSION_OPERATIONS } from '../sessions/records.ts';
import { serveStore } from '../store/worker.ts';
import { WORKTREE_OPERATIONS } from '../worktrees/records.ts';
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
