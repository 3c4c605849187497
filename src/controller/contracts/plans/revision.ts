import type { IPlanStatus } from './records.ts';
import type { IPlanRevision } from './values.ts';

/** Whether two revisions are equal. False when either is missing. */
export function isSameRevision(a: IPlanRevision | null | undefined, b: IPlanRevision | null | undefined): boolean {
  return Boolean(a && b && a.planDigest === b.planDigest && a.breakdownDigest === b.breakdownDigest);
}

/** A revision as one word, for a command line: its digests, joined by a colon. */
export function revisionLabel({ planDigest, breakdownDigest }: IPlanRevision): string {
  return breakdownDigest ? `${planDigest}:${breakdownDigest}` : planDigest;
}

/** Whether a person has approved all of the plan as it stands. */
export function isApproved({ approvals, finalization, revising, revision }: IPlanStatus): boolean {
  return Boolean(
    !revising && finalization?.isCurrent && approvals.plan && (approvals.sequence ?? !revision?.breakdownDigest),
  );
}
