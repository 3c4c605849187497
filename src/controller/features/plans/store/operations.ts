import type { IDatabase } from '../../../../shared/node/sqlite.ts';
import { appendEvent, journalled } from '../../../core/store.ts';
import { checkAction, checkDelivery, checkRevisionOfThread, resolveAction } from './admission.ts';
import { finishedPlanActionIds, plansAwaitingImport, readPlanDecisions, savePlanDecisions } from './decision-tables.ts';
import { enforce } from './gate.ts';
import { hasPlanTies, plansOfThread, readBinding, stopThreads } from './threads.ts';
import {
  abandonPlanWrite,
  completePlanWrite,
  endPlanAuthority,
  findPlanAction,
  observePlan,
  pendingPlanActionId,
  preparePlanWrite,
  readPlanWrite,
  revokeGate,
  settleLease,
} from './writes.ts';

function listPlanDirectories(db: IDatabase): string[] {
  return db.all<{ directory: string }>('SELECT directory FROM hq_plan_registration').map(({ directory }) => directory);
}

function notePlanEdit(db: IDatabase, directory: string): void {
  appendEvent(db, { type: 'plan-updated', threadId: null, directory }, directory);
}

/** The operations that this feature runs in the store worker. */
export const PLAN_OPERATIONS = {
  endPlanAuthority: journalled(endPlanAuthority),
  observePlan: journalled(observePlan),
  enforcePlan: journalled(enforce),
  revokeGate: journalled(revokeGate),
  readPlanDecisions,
  savePlanDecisions,
  plansAwaitingImport,
  finishedPlanActionIds,
  findPlanAction,
  pendingPlanActionId,
  readPlanWrite,
  preparePlanWrite: journalled(preparePlanWrite),
  completePlanWrite: journalled(completePlanWrite),
  abandonPlanWrite: journalled(abandonPlanWrite),
  stopPlanThreads: journalled(stopThreads),
  settleLease: journalled(settleLease),
  resolvePlanAction: resolveAction,
  checkPlanAction: checkAction,
  checkPlanDelivery: checkDelivery,
  checkRevisionOfThread,
  hasPlanTies,
  plansOfThread,
  listPlanDirectories,
  notePlanEdit: journalled(notePlanEdit),
  readPlanBinding: readBinding,
};

export type IPlanOperations = typeof PLAN_OPERATIONS;
