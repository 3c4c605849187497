// What the controller needs of the operating system: the state root's files, processes and locks. This is the part
// that the package exports. Our own code imports each file by itself, so that a short command loads only what it uses.
export { acquireHqLock, type IHqLockOptions, withHqLock } from './locks/acquire.ts';
export {
  getOwnerLiveness,
  HQ_LOCK_FILE,
  type IHqLockOwner,
  type IHqLockState,
  type IOwnerLiveness,
  RUNTIME_DIRECTORY,
  readHqLockState,
  releaseHqLock,
} from './locks/lock-file.ts';
export type { IOwnedProcess, IProcessEnd, ISpawnOptions } from './owned-process.ts';
