import { accessSync, constants, existsSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import { HqError } from '../../shared/base/errors.ts';
import { systemCode } from '../../shared/node/files.ts';

/** The names of network file systems, by the type number that Linux's statfs(2) gives. macOS has no fixed numbers. */
const NETWORK_FILE_SYSTEMS: ReadonlyMap<number, string> = new Map([
  [0x6969, 'NFS'],
  [0x517b, 'SMB'],
  [0xfe534d42, 'SMB'],
  [0xff534d42, 'CIFS'],
  [0x5346414f, 'AFS'],
  [0x6b414653, 'AFS'],
  [0x00c36400, 'CephFS'],
]);

function problemWith(path: string): string | undefined {
  try {
    accessSync(path, constants.W_OK);
  } catch (error) {
    return systemCode(error) === 'EROFS'
      ? 'is on a read-only file system'
      : `cannot be written, since ${path} is closed to you (${systemCode(error)})`;
  }
  // Some runtimes give the number as a signed one.
  const name = process.platform === 'linux' ? NETWORK_FILE_SYSTEMS.get(statfsSync(path).type >>> 0) : undefined;
  return name && `is on ${name}, a network file system, where SQLite's write-ahead log can lose or damage records`;
}

/** Throws unless the state root, which need not exist yet, is on a disk that can keep a database. */
export function checkStateDisk(stateRoot: string): void {
  let nearest = stateRoot;
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  const problem = problemWith(nearest);
  if (!problem) return;
  throw new HqError(
    'JG_AGENT_HQ_STATE_ROOT_UNSAFE',
    `The state root ${stateRoot} ${problem}. Choose a folder on a local disk, with --state-root, JG_AGENT_HQ_STATE_ROOT or XDG_STATE_HOME.`,
  );
}
