// Idempotency keys for the page's writes, so that trying again after a lost answer cannot do anything twice.

import { isHubError } from '../../contracts/errors.ts';

/** Writes whose answer never came, by what they said. */
const UNANSWERED_PREFIX = 'hq-unanswered ';

/** A UUID. `crypto.randomUUID` is missing on a page without TLS. */
function newKey(): string {
  const hex = [...crypto.getRandomValues(new Uint8Array(16))]
    .map((byte) => byte.toString(16).padStart(2, '0'))
    .join('');
  return hex.replace(/(.{8})(.{4}).(.{3}).(.{3})(.{12})/, '$1-$2-4$3-8$4-$5');
}

/** Whether an earlier try of the write may have been done, for all that this failure says. */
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
 * Gives a write its idempotency key. Until the hub has answered, the same write in the same `place` gets the same key,
 * after a reload too, so trying again cannot do it twice.
 */
export async function withIdempotencyKey<Fields, Value>(
  place: string,
  fields: Fields,
  write: (fields: Fields & { idempotency_key: string }) => Promise<Value>,
): Promise<Value> {
  const slot = UNANSWERED_PREFIX + place;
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
