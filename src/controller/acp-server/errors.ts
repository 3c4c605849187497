import { RequestError } from '@agentclientprotocol/sdk';
import { type IErrorKind, toHqError } from '../../shared/base/errors.ts';

const INTERNAL_ERROR = -32603;
const CODES: Partial<Record<IErrorKind, number>> = { 'invalid-request': -32602, 'not-found': -32002 };

/** An error as the protocol carries it. Editors show its message, and `data` has our own code and reason. */
export function toRequestError(thrown: unknown): RequestError {
  if (thrown instanceof RequestError) return thrown;
  const error = toHqError(thrown, 'JG_AGENT_HQ_INTERNAL', `acp serve failed unexpectedly: ${String(thrown)}`);
  return new RequestError(CODES[error.kind] ?? INTERNAL_ERROR, error.message, error.toJSON());
}
