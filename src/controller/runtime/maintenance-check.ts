import type { IDatabase } from '../../shared/node/sqlite.ts';
import { hasWork, threadsIn } from '../core/store.ts';
import { firstPendingWrite } from '../features/plans/store.ts';

function findMaintenanceObstacle(db: IDatabase): { message: string; isPassing: boolean } | null {
  const directory = firstPendingWrite(db);
  const busy = threadsIn(db, ['idle', 'running', 'waiting']).find(
    ({ state, hasBackgroundWork }) => state !== 'idle' || hasBackgroundWork,
  );
  if (busy) return { message: `Thread ${busy.name} is at work. Wait for it, or interrupt it.`, isPassing: false };
  if (directory) return { message: `A write of the plan in ${directory} is pending. Repair it.`, isPassing: false };
  return hasWork(db)
    ? { message: 'A provider has yet to finish an action, such as a sign-in.', isPassing: true }
    : null;
}

/** The operations that storage maintenance runs in the store worker. */
export const MAINTENANCE_OPERATIONS = { findMaintenanceObstacle };

export type IMaintenanceOperations = typeof MAINTENANCE_OPERATIONS;
