import { sha256 } from '../../../shared/node/hash.ts';

/** The name of a merge, an undo or a removal, made from all that decides what it does. */
export function digestOf(...facts: unknown[]): string {
  return sha256(JSON.stringify(facts)).slice(0, 32);
}
