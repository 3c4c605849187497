// The entry of the worker thread that owns the database.

import { serveStore, setLedgerGates } from '../core/store.ts';
import { watchLedger } from './ledger-loss.ts';
import { MIGRATIONS } from './migrations.ts';
import { LEDGER_GATES, OPERATIONS } from './stores.ts';

setLedgerGates(LEDGER_GATES);
await serveStore(MIGRATIONS, OPERATIONS, watchLedger);
