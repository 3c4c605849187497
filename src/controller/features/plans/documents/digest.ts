import { sha256 } from '../../../../shared/node/hash.ts';
import { withSortedKeys } from '../../../core/index.ts';
import type { IMetadata } from './front-matter.ts';

// Stored approvals refer to these digests, so the way that they are computed must never change.

const ADMINISTRATIVE_FIELDS = ['created_at', 'updated_at', 'revision', 'status'];

export function digestOf(subject: 'plan' | 'shared' | 'milestone' | 'sequence', ...parts: unknown[]): string {
  return sha256(JSON.stringify([subject, ...parts], withSortedKeys));
}

export function digestPlan(body: string, metadata: IMetadata): string {
  const fields = Object.entries(metadata).filter(([key]) => !ADMINISTRATIVE_FIELDS.includes(key));
  return digestOf('plan', body, Object.fromEntries(fields));
}
