// Idempotency keys for the page's writes, so that trying again after a lost answer cannot do anything twice.

import { isHubError } from '../../contracts/errors.ts';

/** The prefix of the storage keys of writes that the hub has not answered. */
const UNANSWERED_PREFIX = 'hq-unanswered ';

/** Creates a UUID. `crypto.randomUUID` is not available on a page without TLS. */
function newKey(): string {
  const hex = [...crypto.getRandomValues(new Uint8Array(16))]
    .map((byte) => byte.toString(16).padStart(2, '0'))
    .join('');
  return hex.replace(/(.{8})(.{4}).(.{3}).(.{3})(.{12})/, '$1-$2-4$3-8$4-$5');
}

/** Whether the write, or an earlier try of it, may have been accepted despite this error. */
export function mayHaveBeenAccepted(error: unknown): boolean {
  return (
    !isHubError(error) ||
    isHubError(
      error,
      'network_error',
      'request_timeout',
      'internal_error',
      'rate_limited',
      'unavailable',
      'unauthorized',
    )
  );
}

/**
 * Runs a write with an idempotency key. Until the hub has answered, the same fields in the same `scope` get the same
 * key, even after a reload.
 */
export async function withIdempotencyKey<Fields, Value>(
  scope: string,
  fields: Fields,
  write: (fields: Fields & { idempotency_key: string }) => Promise<Value>,
): Promise<Value> {
  const slot = UNANSWERED_PREFIX + scope;
  const said = JSON.stringify({ ...fields, content_revision: undefined, challenge_token: undefined });
  const earlier: { said: string; sent: Fields & { idempotency_key: string } } | null = JSON.parse(
    sessionStorage.getItem(slot) ?? 'null',
  );
  const sent = earlier?.said === said ? earlier.sent : { ...fields, idempotency_key: newKey() };
  sessionStorage.setItem(slot, JSON.stringify({ said, sent }));
  try {
    const value = await write(sent);
    sessionStorage.removeItem(slot);
    return value;
  } catch (error) {
    if (!mayHaveBeenAccepted(error)) sessionStorage.removeItem(slot);
    throw error;
  }
}
