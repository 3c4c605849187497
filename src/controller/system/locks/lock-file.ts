import { lstatSync, readFileSync, unlinkSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { HqError } from '../../../shared/base/errors.ts';
import { checkPrivate, systemCode, unlessMissing } from '../../../shared/node/files.ts';

/** The folder, under a root, that holds the lock file which `withHqLock` takes. */
export const RUNTIME_DIRECTORY = '.runtime';
/** The name of the lock file that `withHqLock` takes. */
export const HQ_LOCK_FILE = 'hq.lock';
export const MAX_OWNER_BYTES = 16_384;

export interface IHqLockOwner {
  pid: number;
  nonce: string;
  /** The holder's label for what it is doing. */
  command: string;
  /** Unix milliseconds. */
  createdAt: number;
}

export type IOwnerLiveness = 'alive' | 'dead' | 'unknown';

export type IHqLockState =
  | { state: 'free' }
  | { state: 'held'; owner: IHqLockOwner; liveness: IOwnerLiveness; ageMs: number }
  /** With `isEmpty`, the process that created the lock file may still be about to write the owner into it. */
  | { state: 'unreadable'; isEmpty: boolean; ageMs: number };

export function lockPath(root: string): string {
  return resolve(root, RUNTIME_DIRECTORY, HQ_LOCK_FILE);
}

/**
 * Whether the process with this PID is alive. `unknown` does not mean that its lock can safely be removed.
 *
 * @example
 * if (getOwnerLiveness(owner.pid) === 'dead') console.log(`${owner.command} left its lock behind.`);
 */
export function getOwnerLiveness(pid: number): IOwnerLiveness {
  if (!Number.isSafeInteger(pid) || pid <= 0) return 'unknown';
  try {
    process.kill(pid, 0);
    return 'alive';
  } catch (error) {
    return systemCode(error) === 'ESRCH' ? 'dead' : 'unknown';
  }
}

export function ownerRecord(command: string, nonce: string): string {
  return JSON.stringify({ pid: process.pid, nonce, command, createdAt: Date.now() } satisfies IHqLockOwner);
}

export function parseOwner(text: string): IHqLockOwner | null {
  try {
    const { pid, nonce, command, createdAt }: IHqLockOwner = JSON.parse(text);
    const isWhole =
      Number.isInteger(pid) && Number.isFinite(createdAt) && typeof nonce === 'string' && typeof command === 'string';
    return isWhole ? { pid, nonce, command, createdAt } : null;
  } catch {
    return null;
  }
}

function inspectLock(path: string, now: number): IHqLockState {
  const found = unlessMissing((): IHqLockState => {
    checkPrivate(dirname(path), 'directory');
    const stats = lstatSync(path);
    checkPrivate(path, 'file', stats);
    const text = stats.size <= MAX_OWNER_BYTES ? readFileSync(path, 'utf8') : null;
    const owner = text ? parseOwner(text) : null;
    if (!owner) return { state: 'unreadable', isEmpty: text === '', ageMs: Math.max(0, now - stats.mtimeMs) };
    return { state: 'held', owner, liveness: getOwnerLiveness(owner.pid), ageMs: Math.max(0, now - owner.createdAt) };
  });
  return found ?? { state: 'free' };
}

/**
 * Reports on the metadata lock under `root`, without taking or reclaiming it.
 *
 * @example
 * const { state } = await readHqLockState(root);
 */
export async function readHqLockState(root: string, now: number | Date = Date.now()): Promise<IHqLockState> {
  return inspectLock(lockPath(root), Number(now));
}

/**
 * Removes the lock of the owner with this nonce, whether or not its PID is alive, since a PID can be reused. As a
 * recovery step, call it only after checking that the owner and its children have stopped.
 *
 * @example
 * await releaseHqLock(root, owner.nonce);
 */
export async function releaseHqLock(root: string, nonce: string): Promise<void> {
  const path = lockPath(root);
  const lock = inspectLock(path, Date.now());
  if (lock.state !== 'held' || lock.owner.nonce !== nonce) {
    throw new HqError(
      'JG_AGENT_HQ_LOCK_OWNERSHIP_CHANGED',
      `${path} is no longer held with that nonce. Inspect it again.`,
    );
  }
  unlinkSync(path);
}
