import type { IPlanRevision } from './values.ts';

/** False when either is missing. */
export function isSameRevision(a: IPlanRevision | null | undefined, b: IPlanRevision | null | undefined): boolean {
  return Boolean(a && b && a.planDigest === b.planDigest && a.breakdownDigest === b.breakdownDigest);
}
