// What the command line needs to create, check and read a plan's files without a controller.
export {
  allProblems,
  applyChanges,
  assess,
  checkSize,
  PLAN_FILES,
  PlanInvalid,
  PlanReader,
  readPlanFile,
  withDocumentLocks,
  withMilestoneIds,
} from '../features/plans/index.ts';
