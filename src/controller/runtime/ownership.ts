import { existsSync, type FSWatcher, mkdtempSync, readFileSync, rmdirSync, rmSync, watch } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ignore } from '../../shared/base/async.ts';
import { HqError } from '../../shared/base/errors.ts';
import { unlessMissing, writePrivateFile } from '../../shared/node/files.ts';
import { tryKernelLock } from '../../shared/node/kernel-lock.ts';
import { readHqLockState, releaseHqLock } from '../system/locks/lock-file.ts';
import { endRecordedProcesses } from '../system/owned-process.ts';
import { type IRuntimeOwner, readOwner, statePaths } from '../system/state-root.ts';
import type { IAgentHqOptions } from './options.ts';

/** The shortest limit among the supported systems. Node silently cuts a longer path. */
const MAX_SOCKET_PATH_BYTES = 103;
const SOCKET_DIRECTORY_PREFIX = 'jg-agent-hq-';

export interface IOwnership {
  socketPath: string;
  /**
   * Writes the owner record, by which clients find this controller. `onLost` is called if the record is deleted, since
   * no client can find the controller after that.
   */
  publish(owner: IRuntimeOwner, onLost: () => void): void;
  isLost(): boolean;
  /**
   * Gives up the state root. After an unclean stop the owner record stays, so that the next start knows to check for
   * leftover processes.
   */
  release(isClean: boolean): void;
}

/**
 * Proves that the controller that last had this state root is gone: its lock, which the kernel frees, can be taken,
 * and no process that it recorded is left. Agents and shell commands that outlived it are ended here.
 *
 * @example
 * await createAgentHq({ stateRoot, allowedRoots, isPreviousRuntimeStopped });
 */
export async function isPreviousRuntimeStopped(stateRoot: string): Promise<boolean> {
  if (!existsSync(stateRoot)) return true;
  const paths = statePaths(stateRoot);
  const unlock = await tryKernelLock(paths.ownerLock);
  if (!unlock) return false;
  try {
    return await endRecordedProcesses(paths.processes);
  } finally {
    unlock();
  }
}

function owned(stateRoot: string, problem: string): HqError {
  return new HqError('JG_AGENT_HQ_RUNTIME_OWNED', `The state root ${stateRoot} ${problem}`);
}

function epochOf(owner: ReturnType<typeof readOwner>): string | null {
  return typeof owner === 'string' ? owner : (owner?.runtimeEpoch ?? null);
}

function chooseSocketPath(stateRoot: string): string {
  const fits = (path: string): boolean => Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES;
  const { socket } = statePaths(stateRoot);
  if (fits(socket)) return socket;
  // The folder is under /tmp and not TMPDIR, which may be too long as well, or be deleted when whatever started the
  // controller has ended.
  return join(mkdtempSync(join('/tmp', SOCKET_DIRECTORY_PREFIX)), basename(socket));
}

function removeSocket(stateRoot: string, socketPath: string): void {
  const directory = dirname(socketPath);
  const isSpare = directory !== stateRoot && new RegExp(`^${SOCKET_DIRECTORY_PREFIX}\\w{6}$`).test(basename(directory));
  if (directory !== stateRoot && !isSpare) return;
  try {
    rmSync(socketPath, { force: true });
    if (isSpare) rmdirSync(directory);
  } catch {
    // A socket that stays behind in a temporary folder does no harm.
  }
}

async function removeLeftovers(stateRoot: string, previous: ReturnType<typeof readOwner>): Promise<void> {
  removeSocket(stateRoot, statePaths(stateRoot).socket);
  if (previous === null) return;
  // A copied state root names the socket of its original, which is not ours to remove.
  if (previous !== 'unreadable' && previous.stateRoot === stateRoot) removeSocket(stateRoot, previous.socketPath);
  const lock = await readHqLockState(stateRoot);
  if (lock.state === 'held' && lock.liveness === 'dead') await releaseHqLock(stateRoot, lock.owner.nonce);
}

function ownershipOf(stateRoot: string, unlock: () => void): IOwnership {
  const path = statePaths(stateRoot).owner;
  const socketPath = chooseSocketPath(stateRoot);
  let published: { record: string; watcher: FSWatcher | undefined } | undefined;
  const isLost = (): boolean =>
    published !== undefined && unlessMissing(() => readFileSync(path, 'utf8')) !== published.record;
  return {
    socketPath,
    isLost,
    publish: (owner: IRuntimeOwner, onLost: () => void): void => {
      published = { record: JSON.stringify(owner), watcher: undefined };
      writePrivateFile(path, published.record);
      try {
        published.watcher = watch(path, { persistent: false }, () => isLost() && onLost()).on('error', ignore);
      } catch {
        // The user has run out of file watches, which is no reason not to serve.
      }
    },
    release: (isClean: boolean): void => {
      published?.watcher?.close();
      const isOurs = !isLost();
      if (isOurs || dirname(socketPath) !== stateRoot) removeSocket(stateRoot, socketPath);
      if (isOurs && isClean) rmSync(path, { force: true });
      unlock();
    },
  };
}

export async function takeOwnership(
  stateRoot: string,
  check: IAgentHqOptions['isPreviousRuntimeStopped'],
): Promise<IOwnership> {
  const paths = statePaths(stateRoot);
  const previous = readOwner(stateRoot);
  // The check comes before our own lock, since it may need to take that lock itself.
  const isFree = previous === null || (await check?.(stateRoot)) === true;
  const unlock = await tryKernelLock(paths.ownerLock);
  try {
    if (!unlock || epochOf(readOwner(stateRoot)) !== epochOf(previous)) {
      throw owned(stateRoot, 'is in use by another controller. Use that one, or end it with "jg-agent-hq stop".');
    }
    if (!isFree && check)
      throw owned(
        stateRoot,
        `has an earlier controller that is not proved gone. See the records in ${paths.processes}.`,
      );
    if (!isFree)
      throw owned(
        stateRoot,
        'was left by a controller that did not stop cleanly. Pass isPreviousRuntimeStopped to take it over.',
      );
    await removeLeftovers(stateRoot, previous);
    return ownershipOf(stateRoot, unlock);
  } catch (error) {
    unlock?.();
    throw error;
  }
}
