// Finds the faults of a state root that would stop a controller, for diagnosis.

import { constants, existsSync, statfsSync } from 'node:fs';
import { copyFile, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { HqError } from '../../shared/base/errors.ts';
import { checkStateDatabase } from '../core/store.ts';
import { checkStateDisk } from '../system/state-disk.ts';
import { statePaths } from '../system/state-root.ts';
import { MIGRATIONS } from './migrations.ts';

/** About what a new database and the write-ahead log of its first turn take. */
const MIN_FREE_BYTES = 1024 * 1024;

function checkFreeSpace(stateRoot: string): void {
  let nearest = stateRoot;
  while (!existsSync(nearest) && nearest !== dirname(nearest)) nearest = dirname(nearest);
  const { bsize, blocks, bavail, files, ffree } = statfsSync(nearest);
  // A file system with no fixed number of blocks or inodes reports zero for both the total and the free ones.
  if ((blocks > 0 && bavail * bsize < MIN_FREE_BYTES) || (files > 0 && ffree === 0))
    throw new HqError(
      'JG_AGENT_HQ_STORE_FAILED',
      `The disk that holds the state root ${stateRoot} is full. Free some space.`,
    );
}

/**
 * Throws an `HqError` that names the fault if the state root's disk is unfit or full, or if its database is damaged, has
 * an unknown schema or lacks its key. It changes no data. The state root need not exist, and may be in use.
 */
export async function checkStorage(stateRoot: string): Promise<void> {
  checkStateDisk(stateRoot);
  checkFreeSpace(stateRoot);
  const { database } = statePaths(stateRoot);
  if (!existsSync(database)) return;
  if (existsSync(`${database}-wal`)) return checkStateDatabase(stateRoot, database, MIGRATIONS);
  // Even a read-only connection would leave a write-ahead log beside a closed database, so a copy is checked.
  const folder = await mkdtemp(join(tmpdir(), 'jg-agent-hq-check-'));
  try {
    const copy = join(folder, 'hq.sqlite');
    await copyFile(database, copy, constants.COPYFILE_FICLONE);
    // Apple's SQLite cannot read a WAL database that has no log.
    await writeFile(`${copy}-wal`, '');
    await checkStateDatabase(stateRoot, copy, MIGRATIONS);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
