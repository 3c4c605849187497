import { existsSync, mkdtempSync, readFileSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ignore } from '../../shared/base/async.ts';
import { HqError } from '../../shared/base/errors.ts';
import { unlessMissing, writePrivateFile } from '../../shared/node/files.ts';
import { tryKernelLock } from '../../shared/node/kernel-lock.ts';
import type { ILog } from '../../shared/node/log.ts';
import { watchEntries } from '../../shared/node/watch.ts';
import { readHqLockState, releaseHqLock } from '../system/locks/lock-file.ts';
import { endRecordedProcesses } from '../system/process-record.ts';
import { type IRuntimeOwner, readOwner, statePaths } from '../system/state-root.ts';
import type { IAgentHqOptions } from './options.ts';

/** The longest socket path that every supported system takes. Node silently cuts a longer path. */
const MAX_SOCKET_PATH_BYTES = 103;
const SOCKET_DIRECTORY_PREFIX = 'jg-agent-hq-';
/**
 * How long to wait before rewriting a deleted owner record. Rewriting it at once would make an `rm -r` of the whole
 * state root fail.
 */
const SETTLE_MS = 100;

export interface IOwnership {
  socketPath: string;
  /**
   * Writes the owner record, by which clients find this controller, and rewrites it if it is deleted. `onLost` is called
   * if the state root itself is deleted.
   */
  publish(owner: IRuntimeOwner, log: ILog, onLost: () => void): void;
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

/** Identifies a file without opening it, which would drop a lock that this process holds on it. */
function inodeOf(path: string): number | null {
  return unlessMissing(() => statSync(path).ino);
}

function ownershipOf(stateRoot: string, unlock: () => void): IOwnership {
  const { owner: path, ownerLock, database } = statePaths(stateRoot);
  const socketPath = chooseSocketPath(stateRoot);
  const lockInode = inodeOf(ownerLock);
  let record: string | undefined;
  let wasRewritten = false;
  let stopWatching: () => void = ignore;
  let timer: NodeJS.Timeout | undefined;
  const isRecordIntact = (): boolean => unlessMissing(() => readFileSync(path, 'utf8')) === record;
  // Whether this controller has lost its state root. While the lock file is still the one that we locked, no other
  // controller can have taken over.
  const isLost = (): boolean =>
    record !== undefined &&
    (wasRewritten || !isRecordIntact()) &&
    (inodeOf(ownerLock) !== lockInode || !existsSync(database));
  return {
    socketPath,
    isLost,
    publish: (owner: IRuntimeOwner, log: ILog, onLost: () => void): void => {
      const text = JSON.stringify(owner);
      record = text;
      writePrivateFile(path, text);
      const check = (): void => {
        try {
          if (isLost()) {
            // Logging into a state root that is being deleted would leave a file behind.
            if (existsSync(database)) log('The owner record and its lock were deleted, so the controller is stopping');
            onLost();
          } else if (!isRecordIntact()) {
            writePrivateFile(path, text);
            wasRewritten = true;
            log('The owner record was deleted or changed, so the controller wrote it again');
          }
        } catch (error) {
          log('The owner record could not be written again, so the controller is stopping', error);
          onLost();
        }
      };
      const watched = [path, ownerLock, database].map((each) => basename(each));
      stopWatching = watchEntries(stateRoot, watched, (): void => {
        clearTimeout(timer);
        timer = setTimeout(check, SETTLE_MS).unref();
      });
    },
    release: (isClean: boolean): void => {
      stopWatching();
      clearTimeout(timer);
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
  // The host's check that the previous controller has stopped runs before we take the lock, since the check may need
  // that lock itself.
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
