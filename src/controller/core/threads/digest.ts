import { createHmac } from 'node:crypto';

export function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/**
 * Hashes a command, to tell a retry from a conflict. The hash is keyed, so that the ledger cannot be used to test
 * guesses at a prompt or a secret answer. It is part of the stored format.
 */
export function digestCommand(actionKey: Uint8Array, command: { kind: string }): string {
  return createHmac('sha256', actionKey).update(JSON.stringify(command, withSortedKeys)).digest('hex');
}

/**
 * A keyed hash that identifies an input's text, given its SHA-256, without revealing it. It is part of the stored
 * format.
 */
export function fingerprintInput(actionKey: Uint8Array, textSha256: string): string {
  return createHmac('sha256', actionKey).update(`input ${textSha256}`).digest('base64url');
}
