import { readdirSync, readlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { invalidRequest } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { checkPrivate, systemCode, unlessMissing } from '../../../shared/node/files.ts';
import { openFile, readBytes } from '../../../shared/node/regular-file.ts';
import type { IMachineLock } from '../../contracts/storage/storage.ts';
import { bootId, findProcess, INIT_PID, isConcealed, listProcesses, readEnvironments } from '../process-table.ts';
import { getOwnerLiveness, type IHqLockOwner, MAX_OWNER_BYTES, parseOwner } from './lock-file.ts';

const SUFFIX = '.lock';
const MAX_LISTED = 256;

/**
 * The facts about the holder's process that `with-lock` adds to its lock file, so that others can tell for certain when
 * the holder has gone.
 */
export interface ILockProof {
  bootId: string;
  pidNamespace: string | null;
  startedAt: number;
  /** The process group that the holder shares with its command. Older records lack it. */
  groupId?: number | undefined;
}

export interface IReadLock extends IMachineLock {
  /** Whether its holder, and every process that ran under it, are known to have ended. */
  isReclaimable: boolean;
}

/**
 * The folder of machine locks. It is not under `XDG_STATE_HOME`, on which a cron job and a desktop session seldom
 * agree.
 */
export function machineLockDirectory(env: IEnvironment): string {
  return resolve(env.JG_AGENT_HQ_LOCK_DIRECTORY || join(env.HOME || homedir(), '.local/state/jg-agent-hq/locks'));
}

export function lockName(given: string): string {
  const name = given.trim().normalize('NFC').toLowerCase();
  if (/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._-]{0,47}$/u.test(name)) return name;
  throw invalidRequest(
    "A lock's name has 1 to 48 letters, digits, dots, hyphens or underscores, and starts with a letter or a digit.",
  );
}

/** The environment variable that marks every process which runs under a lock. */
export function markerOf({ nonce }: Pick<IHqLockOwner, 'nonce'>): string {
  return `JG_AGENT_HQ_LOCK_${nonce.replaceAll('-', '')}`;
}

export function ownProof(): ILockProof {
  const pidNamespace = unlessMissing(() => readlinkSync('/proc/self/ns/pid'));
  const own = findProcess(process.pid);
  return { bootId: bootId(), pidNamespace, startedAt: own?.startedAt ?? 0, groupId: own?.groupId };
}

/**
 * Whether a process that ran under the lock is still alive. A process whose environment is hidden or cleared counts if
 * it is an orphan in the holder's process group. Only orphans count, because the script that ran the holder may run
 * later commands in the same group.
 */
export function isAnyMarked(owner: Pick<IHqLockOwner, 'nonce'>, proof: ILockProof): boolean {
  const processes = listProcesses();
  const group = new Set(processes.filter(({ groupId }) => groupId === proof.groupId).map(({ pid }) => pid));
  const candidates = processes.filter(({ pid, startedAt }) => startedAt >= proof.startedAt && pid !== process.pid);
  const environments = readEnvironments(candidates);
  return candidates.some(({ pid, parentPid }): boolean => {
    const environment = environments.get(pid);
    // In a container, the init process that adopts orphans may itself be in the group.
    const isOrphan = parentPid === INIT_PID || !group.has(parentPid);
    const isOrphanInGroup = isOrphan && group.has(pid) && pid !== proof.groupId;
    return environment?.includes(`${markerOf(owner)}=`) || (isOrphanInGroup && isConcealed(environment));
  });
}

function livenessOf(owner: IHqLockOwner, proof: ILockProof): IMachineLock['liveness'] {
  const own = ownProof();
  if (proof.bootId !== own.bootId) return 'dead';
  // A PID from another PID namespace, such as a sandbox's, means nothing here.
  if (proof.pidNamespace !== own.pidNamespace) return 'unknown';
  if (findProcess(owner.pid)?.startedAt === proof.startedAt) return 'alive';
  return isAnyMarked(owner, proof) ? 'alive' : 'dead';
}

/** Reads a named lock. Null when it is free. */
export function readMachineLock(directory: string, name: string): IReadLock | null {
  const path = machineLockPath(directory, name);
  let text = '';
  try {
    using file = openFile(path);
    text = new TextDecoder().decode(readBytes(file, { start: 0, length: MAX_OWNER_BYTES }));
  } catch (error) {
    if (systemCode(error) === 'ENOENT') return null;
  }
  const owner = parseOwner(text);
  if (!owner) return { name, path, owner, liveness: 'unknown', isReclaimable: false };
  const proof: ILockProof | undefined = JSON.parse(text).proof;
  const liveness = proof ? livenessOf(owner, proof) : getOwnerLiveness(owner.pid);
  return { name, path, owner, liveness, isReclaimable: Boolean(proof) && liveness === 'dead' };
}

export function machineLockPath(directory: string, name: string): string {
  return join(directory, name + SUFFIX);
}

/** Lists the locks that are held. It reclaims none. */
export function listMachineLocks(env: IEnvironment): { data: IMachineLock[]; isTruncated: boolean } {
  const directory = machineLockDirectory(env);
  const files = unlessMissing((): string[] => {
    checkPrivate(directory, 'directory');
    return readdirSync(directory).filter((file) => file.endsWith(SUFFIX));
  });
  const locks = (files ?? [])
    .sort()
    .slice(0, MAX_LISTED)
    .flatMap((file) => readMachineLock(directory, file.slice(0, -SUFFIX.length)) ?? []);
  return {
    data: locks.map(({ isReclaimable: _unused, ...lock }) => lock),
    isTruncated: (files?.length ?? 0) > MAX_LISTED,
  };
}
