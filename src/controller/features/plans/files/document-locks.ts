import { randomUUID } from 'node:crypto';
import { unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { HqError } from '../../../../shared/base/errors.ts';
import { tryCreateFile } from '../../../../shared/node/files.ts';
import { openFile, readBytes } from '../../../../shared/node/regular-file.ts';
import {
  getOwnerLiveness,
  type IHqLockOwner,
  MAX_OWNER_BYTES,
  ownerRecord,
  parseOwner,
} from '../../../system/locks/lock-file.ts';

function holderOf(path: string): IHqLockOwner | null {
  try {
    using file = openFile(path);
    return parseOwner(readBytes(file, { start: 0, length: MAX_OWNER_BYTES }).toString());
  } catch {
    return null;
  }
}

function take(path: string, label: string): Disposable {
  const nonce = randomUUID();
  if (holderOf(path)?.command === label) unlinkSync(path);
  if (!tryCreateFile(path, ownerRecord(label, nonce), label)) {
    const holder = holderOf(path);
    const who = holder ? `process ${holder.pid}, which is ${getOwnerLiveness(holder.pid)}` : 'an unknown holder';
    const message = `${path} is held by ${who}. Try again or, once nothing is writing the plan, delete that file.`;
    throw new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { reason: 'document-locked' });
  }
  return {
    [Symbol.dispose]: (): void => {
      if (holderOf(path)?.nonce !== nonce)
        throw new HqError('JG_AGENT_HQ_LOCK_OWNERSHIP_CHANGED', `${path} was taken away.`);
      unlinkSync(path);
    },
  };
}

/**
 * Runs `work` under a plan's two document locks. It neither waits for another holder nor replaces one.
 *
 * @param label Must be unique among live processes. A lock that already has it was left by a crash, and is removed.
 */
export async function withDocumentLocks<Value>(
  directory: string,
  label: string,
  work: () => Value | Promise<Value>,
): Promise<Value> {
  using _plan = take(join(directory, '.plan.md.lock'), label);
  using _milestones = take(join(directory, '.milestones.md.lock'), label);
  return await work();
}
