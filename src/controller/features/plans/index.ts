// Plans: parses a plan's files, records what a person has approved, and lets an agent work only under that approval.

export { assess } from './assessment.ts';
export { parseCoordination } from './coordination.ts';
export { allProblems, computePlanRevision, type IPlanSources, parseContract } from './documents/contract.ts';
export { PlanInvalid } from './documents/problems.ts';
export { withMilestoneIds } from './documents/rewrite.ts';
export { withDocumentLocks } from './files/document-locks.ts';
export { checkSize, readPlanFile } from './files/read.ts';
export { applyChanges, PLAN_FILES } from './files/write.ts';
export { Plans } from './plans.ts';
export { PlanReader } from './reading.ts';
