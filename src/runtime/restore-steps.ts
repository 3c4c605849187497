import { restoreLedger } from '../actions/ledger/restart.ts';
import { restoreTasks } from '../collaboration/store/restore.ts';
import type { IRestoreStep } from '../snapshots/restore.ts';

/** What makes a database safe to open when the world may have gone on without it: a snapshot, or one that lost records. */
export const RESTORE_STEPS: readonly IRestoreStep[] = [restoreLedger, restoreTasks];
