import { restoreLedger } from '../actions/ledger/restart.ts';
import { restoreTasks } from '../collaboration/store/restore.ts';
import { serveSnapshotJob } from '../snapshots/worker.ts';
import { MIGRATIONS } from './migrations.ts';

await serveSnapshotJob({ migrations: MIGRATIONS, restoreSteps: [restoreLedger, restoreTasks] });
