import { appendFileSync, renameSync, statSync } from 'node:fs';
import { inspect } from 'node:util';

const MAX_FILE_BYTES = 1024 * 1024;
const MAX_ENTRY_CHARACTERS = 16_384;

/** Writes a message and its cause to a private log. It never throws. */
export type ILog = (message: string, cause?: unknown) => void;

/** Creates a log with one JSON object on each line. A full file is renamed to `<path>.1`, replacing the one before. */
export function createLog(path: string): ILog {
  return (message: string, cause?: unknown): void => {
    const detail = cause === undefined ? undefined : inspect(cause, { depth: 5 }).slice(0, MAX_ENTRY_CHARACTERS);
    try {
      if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) >= MAX_FILE_BYTES) renameSync(path, `${path}.1`);
      appendFileSync(path, `${JSON.stringify({ at: new Date().toISOString(), message, detail })}\n`, { mode: 0o600 });
    } catch {
      // A full disk must not turn a logged failure into a second one.
    }
  };
}
