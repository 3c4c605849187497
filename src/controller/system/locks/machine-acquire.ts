import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ignore } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { ensurePrivateDirectory, tryCreateFile } from '../../../shared/node/files.ts';
import { tryKernelLock } from '../../../shared/node/kernel-lock.ts';
import type { IMachineLock } from '../../contracts/storage/storage.ts';
import {
  type IReadLock,
  isAnyMarked,
  machineLockDirectory,
  machineLockPath,
  markerOf,
  ownProof,
  readMachineLock,
} from './machine.ts';

const POLL_MS = 100;

export interface IHeldMachineLock extends Disposable {
  /** The variables to add to the environment of whatever runs under the lock. */
  variables: Record<string, string>;
  /**
   * Keeps the lock held for as long as any process that the command started lives. Call it when the command was killed.
   */
  leaveToSurvivors(): void;
}

export interface IMachineLockOptions {
  label: string;
  env: IEnvironment;
  timeoutMs: number;
  /** Called once for each holder that the caller has to wait for. */
  onWait(holder: IMachineLock): void;
}

/**
 * Removes a dead holder's lock. Two waiters may both find it dead, so a second lock keeps the later one from removing
 * the earlier one's new lock.
 */
async function reclaim(directory: string, { name, path, owner }: IReadLock): Promise<void> {
  const unlock = await tryKernelLock(join(directory, '.reclaim'));
  if (!unlock) return;
  try {
    if (readMachineLock(directory, name)?.owner?.nonce === owner?.nonce) rmSync(path, { force: true });
  } finally {
    unlock();
  }
}

/** Waits for a named lock. A caller that already runs under it gets it at once, and releases nothing. */
export async function acquireMachineLock(
  name: string,
  { label, env, timeoutMs, onWait }: IMachineLockOptions,
): Promise<IHeldMachineLock> {
  const directory = machineLockDirectory(env);
  const path = machineLockPath(directory, name);
  const nonce = randomUUID();
  const deadline = performance.now() + timeoutMs;
  const record = (): string =>
    JSON.stringify({ pid: process.pid, nonce, command: label, createdAt: Date.now(), proof: ownProof() });
  let awaited: string | null | undefined;
  ensurePrivateDirectory(directory);
  while (!tryCreateFile(path, record(), nonce)) {
    const holder = readMachineLock(directory, name);
    if (!holder) continue;
    const { owner, liveness, isReclaimable } = holder;
    if (owner && env[markerOf(owner)]) return { variables: {}, leaveToSurvivors: ignore, [Symbol.dispose]: ignore };
    // A holder that released the lock and exited after it was read looks dead too.
    if (liveness !== 'alive' && readMachineLock(directory, name)?.owner?.nonce !== owner?.nonce) continue;
    if (isReclaimable) {
      await reclaim(directory, holder);
      continue;
    }
    if (liveness === 'dead')
      throw new HqError(
        'JG_AGENT_HQ_LOCK_ABANDONED',
        `${path} is held by process ${owner?.pid}, which is dead. Once its children have stopped, delete that file.`,
      );
    if (performance.now() >= deadline)
      throw new HqError(
        'JG_AGENT_HQ_LOCK_TIMEOUT',
        `The lock ${name} is still held. "jg-agent-hq locks" shows by whom.`,
      );
    if (awaited !== (owner?.nonce ?? null)) onWait(holder);
    awaited = owner?.nonce ?? null;
    await delay(Math.min(POLL_MS, deadline - performance.now()));
  }
  let isLeft = false;
  return {
    variables: { [markerOf({ nonce })]: name },
    leaveToSurvivors: (): void => {
      isLeft = isAnyMarked({ nonce }, ownProof());
    },
    [Symbol.dispose]: (): void => {
      if (!isLeft && readMachineLock(directory, name)?.owner?.nonce === nonce) rmSync(path, { force: true });
    },
  };
}
