// Plans: parses a plan's files, records what a person has approved, and lets an agent work only under that approval.
export { parseCoordination } from './coordination.ts';
export { computePlanRevision, type IPlanSources, parseContract } from './documents/contract.ts';
export { withDocumentLocks } from './files/document-locks.ts';
export { readPlanFile } from './files/read.ts';
export { PLAN_FILES } from './files/write.ts';
export { Plans } from './plans.ts';
