import { LEDGER_OPERATIONS } from '../actions/ledger/operations.ts';
import { serveStore } from '../store/worker.ts';
import { MIGRATIONS } from './migrations.ts';

await serveStore(MIGRATIONS, LEDGER_OPERATIONS);
