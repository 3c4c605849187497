import { uuidFromHash } from '../base/uuid.ts';
/** The SHA-256 of the data, in hex. Text is hashed as UTF-8. */
export function sha256(data: string | Uint8Array): string {
  // Importing the module would add to the start of a worker that may never hash anything.
  return process.getBuiltinModule('node:crypto').createHash('sha256').update(data).digest('hex');
}

/** A version 8 UUID that is always the same for the same parts. Ledgers hold these, so the recipe must not change. */
export function derivedUuid(base: string, purpose: string): string {
  return uuidFromHash(sha256(`${base}/${purpose}`));
}
