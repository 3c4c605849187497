import { LEDGER_OPERATIONS } from '../actions/ledger/operations.ts';
import { SESSION_OPERATIONS } from '../sessions/records.ts';
import { serveStore } from '../store/worker.ts';
import { MIGRATIONS } from './migrations.ts';

await serveStore(MIGRATIONS, { ...LEDGER_OPERATIONS, ...SESSION_OPERATIONS });
