import { restoreLedger } from '../core/threads/ledger/restart.ts';
import type { IRestoreStep } from '../features/snapshots/restore.ts';
import { restoreTasks } from '../features/tasks/store/restore.ts';

/** What makes a database safe to open when the world may have gone on without it: a snapshot, or one that lost records. */
export const RESTORE_STEPS: readonly IRestoreStep[] = [restoreLedger, restoreTasks];
