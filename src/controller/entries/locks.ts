// What the command line needs to take and list this machine's named locks, which involve no controller.
export { listMachineLocks, lockName } from '../system/locks/machine.ts';
export { acquireMachineLock } from '../system/locks/machine-acquire.ts';
