import { serveSnapshotJob } from '../features/snapshots/index.ts';
import { MIGRATIONS } from './migrations.ts';
import { RESTORE_STEPS } from './stores.ts';

await serveSnapshotJob({ migrations: MIGRATIONS, restoreSteps: RESTORE_STEPS });
