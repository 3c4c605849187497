import { HubError } from '../contracts/index.ts';

/** Throws `quota_exceeded` if there is no room for one more. `what` names the things counted, in the plural. */
export function requireQuota(existing: readonly unknown[], limit: number, what: string): void {
  if (existing.length >= limit) throw new HubError('quota_exceeded', `There may be at most ${limit} ${what}.`);
}
