import { sha256 } from '../../../shared/node/hash.ts';

/** Hashes everything that determines what a merge, an undo or a removal does. */
export function digestOf(...facts: unknown[]): string {
  return sha256(JSON.stringify(facts)).slice(0, 32);
}
