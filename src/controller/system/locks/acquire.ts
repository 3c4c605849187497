import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { deferred, Lanes, settlesWithin } from '../../../shared/base/async.ts';
import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import { ensurePrivateDirectory, tryCreateFile } from '../../../shared/node/files.ts';
import { lockPath, MAX_OWNER_BYTES, ownerRecord, readHqLockState, releaseHqLock } from './lock-file.ts';

const MAX_TIMER_MS = 2 ** 31 - 1;

export interface IHqLockOptions {
  /** How long to wait for a live holder. 120,000 unless set. */
  timeoutMs?: number;
  /** How long an empty lock file counts as one that is still being written. 16,000 unless set. */
  setupWindowMs?: number;
  /** How often to look at a lock that another process holds. 200 unless set. */
  pollIntervalMs?: number;
}

/** Waiters in this process take their turns in order, so a frequent caller cannot starve an earlier one. */
const waiters = new Lanes();

function checkArguments(root: string, command: string, options: Required<IHqLockOptions>): void {
  if (typeof root !== 'string' || root === '') throw invalidRequest('The lock root must be a path.');
  if (command === '' || /[\n\r\u2028\u2029]/.test(command))
    throw invalidRequest('The lock label must be one line of text.');
  if (Buffer.byteLength(ownerRecord(command, randomUUID())) > MAX_OWNER_BYTES) {
    throw invalidRequest(`The lock label makes the owner record longer than ${MAX_OWNER_BYTES} bytes.`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (!Number.isFinite(value) || value < 0) throw invalidRequest(`${name} must be a finite number, zero or more.`);
  }
  if (options.pollIntervalMs === 0) throw invalidRequest('pollIntervalMs must be more than zero.');
}

/**
 * Throws unless the lock's holder is known to be alive. A dead holder's lock is never taken over, because its children
 * may still be at work.
 */
async function checkWorthWaiting(root: string, setupWindowMs: number): Promise<void> {
  const lock = await readHqLockState(root);
  if (lock.state === 'free') return;
  if (lock.state === 'held' ? lock.liveness === 'alive' : lock.isEmpty && lock.ageMs < setupWindowMs) return;
  // A holder that released the lock and exited between the two checks looks dead, but has left nothing behind.
  const again = await readHqLockState(root);
  if (lock.state === 'held' && (again.state !== 'held' || again.owner.nonce !== lock.owner.nonce)) return;
  const problem =
    lock.state === 'held'
      ? `is held by process ${lock.owner.pid}, which is ${lock.liveness === 'dead' ? 'dead' : 'not verifiable'}. Once its children have stopped, call releaseHqLock with its nonce`
      : 'has no readable owner. Once nothing uses it, delete it';
  throw new HqError('JG_AGENT_HQ_LOCK_ABANDONED', `${lockPath(root)} ${problem}.`);
}

/**
 * Takes `.runtime/hq.lock` under `root`, for short metadata work, and returns the function that releases it. That
 * function may be called again, and refuses to remove a lock that has changed hands.
 *
 * @example
 * const release = await acquireHqLock(root, 'update the index');
 * await updateIndex().finally(release);
 */
export async function acquireHqLock(
  root: string,
  command: string,
  options: IHqLockOptions = {},
): Promise<() => Promise<void>> {
  const { timeoutMs = 120_000, setupWindowMs = 16_000, pollIntervalMs = 200 } = options;
  const label = typeof command === 'string' ? command.trim() : '';
  checkArguments(root, label, { timeoutMs, setupWindowMs, pollIntervalMs });
  const path = lockPath(root);
  const nonce = randomUUID();
  const deadline = performance.now() + timeoutMs;
  const timedOut = (): HqError =>
    new HqError('JG_AGENT_HQ_LOCK_TIMEOUT', `${path} was still held after ${timeoutMs} ms.`);

  const turn = deferred();
  const finished = deferred();
  void waiters.run(path, (): Promise<void> => {
    turn.resolve();
    return finished.promise;
  });
  try {
    if (!(await settlesWithin(turn.promise, Math.min(timeoutMs, MAX_TIMER_MS)))) throw timedOut();
    ensurePrivateDirectory(dirname(path));
    while (!tryCreateFile(path, ownerRecord(label, nonce), nonce)) {
      await checkWorthWaiting(root, setupWindowMs);
      const remaining = deadline - performance.now();
      if (remaining <= 0) throw timedOut();
      await delay(Math.min(pollIntervalMs, remaining));
    }
  } catch (error) {
    finished.resolve();
    throw error;
  }

  let released: Promise<void> | undefined;
  return (): Promise<void> => {
    released ??= releaseHqLock(root, nonce).finally(finished.resolve);
    return released;
  };
}

/**
 * Runs `operation` under the lock. Its error stays the one thrown, even when the release fails too.
 *
 * @example
 * await withHqLock(stateRoot, 'update settings', () => writeFile(path, text));
 */
export async function withHqLock<Value>(
  root: string,
  command: string,
  operation: () => Promise<Value>,
  options?: IHqLockOptions,
): Promise<Value> {
  const release = await acquireHqLock(root, command, options);
  let value: Value;
  try {
    value = await operation();
  } catch (error) {
    await release().catch((cleanup: Error) =>
      process.stderr.write(`jg-agent-hq: lock not released: ${cleanup.message}\n`),
    );
    throw error;
  }
  await release();
  return value;
}
