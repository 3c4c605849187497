import { HqError } from '../../../shared/base/errors.ts';
import { systemCode } from '../../../shared/node/files.ts';

export function invalid(message: string, cause?: unknown): HqError {
  return new HqError('JG_AGENT_HQ_SNAPSHOT_INVALID', message, { cause });
}

/**
 * Converts an error to an `HqError`, unless it is one. Any other error is blamed on the machine, such as a full disk,
 * and not on the snapshot.
 */
export function failed(error: unknown): HqError {
  if (error instanceof HqError) return error;
  const code = systemCode(error);
  const isFull = code === 'ENOSPC' || /disk is full/.test(String(error));
  const cause = isFull ? 'The disk is full.' : `A file could not be read or written${code ? ` (${code})` : ''}.`;
  return new HqError('JG_AGENT_HQ_SNAPSHOT_FAILED', `${cause} Nothing was kept.`, { cause: error });
}
