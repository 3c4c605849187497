import { chmodSync } from 'node:fs';
import { type IDatabase, openDatabase } from './sqlite.ts';

/** How long to wait for the lock, which is enough to separate two processes that asked for it in the same instant. */
const CONTENTION_MS = 100;

/** The connections that hold a lock. They are kept here because garbage collection would release the lock. */
const held = new Set<IDatabase>();

/**
 * Takes a lock that the kernel frees when this process dies, and returns its release function, or null when another
 * holder has it. Nothing else in this process may open the file: closing any descriptor of it drops the lock.
 */
export async function tryKernelLock(path: string): Promise<(() => void) | null> {
  const db = await openDatabase(path);
  try {
    chmodSync(path, 0o600);
    db.exec(`PRAGMA busy_timeout = ${CONTENTION_MS}`);
    db.exec('PRAGMA journal_mode = memory');
    db.exec('BEGIN EXCLUSIVE');
  } catch (error) {
    db.close();
    if (error instanceof Error && error.message.includes('database is locked')) return null;
    throw error;
  }
  held.add(db);
  return (): void => {
    if (held.delete(db)) db.close();
  };
}
