// Snapshots: backs up a state root, and checks, encrypts and restores such a backup. Each job runs in a worker.
export { Captures } from './captures.ts';
export {
  createHqSnapshot,
  type IHqRestoreOptions,
  type IHqRestoreResult,
  inspectHqSnapshot,
  packHqSnapshot,
  restoreHqSnapshot,
  unpackHqSnapshot,
} from './snapshots.ts';
export { serveSnapshotJob } from './worker.ts';
