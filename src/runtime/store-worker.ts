import { ledgerOperations } from '../actions/ledger/operations.ts';
import { COLLABORATION_GATE } from '../collaboration/store/gate.ts';
import { COLLABORATION_OPERATIONS } from '../collaboration/store/operations.ts';
import { admitUnderPlan } from '../plans/store/admission.ts';
import { PLAN_OPERATIONS } from '../plans/store/operations.ts';
import { SESSION_OPERATIONS } from '../sessions/records.ts';
import { serveStore } from '../store/worker.ts';
import { MIGRATIONS } from './migrations.ts';

await serveStore(MIGRATIONS, {
  ...ledgerOperations(COLLABORATION_GATE, admitUnderPlan),
  ...PLAN_OPERATIONS,
  ...SESSION_OPERATIONS,
  ...COLLABORATION_OPERATIONS,
});
