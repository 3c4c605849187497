import { appendFileSync, chmodSync, existsSync, openSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { HqError } from '../../../shared/base/errors.ts';
import { VERSION } from '../../../shared/node/build.ts';
import { isInsideAny, systemCode, unlessMissing } from '../../../shared/node/files.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import { type IOpenFile, openFile } from '../../../shared/node/regular-file.ts';
import { type IDatabase, type ISqliteDriver, openDatabase } from '../../../shared/node/sqlite.ts';
import { BUSY_TIMEOUT, type IStamp, readStampRow } from '../../core/store.ts';
import { statePaths } from '../../system/state-root.ts';
import { PLAN_FILES, withDocumentLocks } from '../plans/index.ts';
import { boundRevisions, registeredPlans } from '../plans/store.ts';
import type { IReportProgress } from './file-facts.ts';
import { chunksInside, chunksOf, factsOf, measured, writeAndSync, writeInside } from './files.ts';
import {
  ACTION_KEY,
  COMPLETE,
  DATABASE,
  FORMAT_VERSION,
  type IComplete,
  type IPlanEntry,
  MANIFEST,
  planFolder,
} from './manifest.ts';
import { describeCopies, isChanged } from './plan-entries.ts';

export interface ICapture {
  stateRoot: string;
  /** The empty directory in which the snapshot is written. */
  destination: string;
  allowedRoots: readonly string[];
  driver: ISqliteDriver;
  /** The label with which the plans' document locks are taken. */
  lockLabel: string;
}

/** Copies the database in one read transaction, which sees all that is committed and blocks no writer. */
async function copyDatabase({ stateRoot, destination, driver }: ICapture): Promise<void> {
  const source = await openDatabase(statePaths(stateRoot).database, { readonly: true, driver });
  const path = join(destination, DATABASE);
  try {
    source.exec(BUSY_TIMEOUT);
    source.run('VACUUM INTO ?', path);
  } finally {
    source.close();
  }
  chmodSync(path, 0o600);
  writeAndSync(openSync(path, 'r+'), []);
}

/**
 * Copies a plan's files. One that cannot be read is noted in the diagnostics, while a copy that cannot be written fails
 * the snapshot.
 */
function copyPlanFiles(destination: string, { directory, files, diagnostics }: IPlanEntry): void {
  for (const name of PLAN_FILES) {
    let opened: (IOpenFile & Disposable) | null = null;
    try {
      opened = unlessMissing(() => openFile(join(directory, name)));
    } catch {
      diagnostics.push({ code: 'unavailable', message: `${name} is a link, or cannot be read.` });
    }
    using file = opened;
    if (!file) continue;
    const path = `${planFolder(directory)}/${name}`;
    writeInside(destination, path, chunksOf(file));
    files[name] = factsOf(chunksInside(destination, path));
  }
}

async function capturePlan(
  { destination, allowedRoots, lockLabel }: ICapture,
  db: IDatabase,
  directory: string,
): Promise<IPlanEntry> {
  const files = { 'plan.md': null, 'milestones.md': null, 'coordination.json': null };
  const entry: IPlanEntry = {
    kind: 'plan',
    directory,
    planId: null,
    revision: null,
    boundRevisions: boundRevisions(db, directory),
    files,
    diagnostics: [],
  };
  const exists = existsSync(directory) && statSync(directory).isDirectory();
  if (isInsideAny(allowedRoots, exists ? realpathSync(directory) : directory)) {
    let isLocked = false;
    const copy = (): void => {
      isLocked = true;
      copyPlanFiles(destination, entry);
    };
    const copying = exists ? withDocumentLocks(directory, lockLabel, copy) : Promise.resolve();
    await copying.catch((error: unknown): void => {
      // If the folder is read-only, no lock can be created in it. No write can be under way there either, so copy
      // without one.
      if (isLocked || !['EACCES', 'EROFS'].includes(systemCode(error) ?? '')) throw error;
      copy();
    });
    const { diagnostics, ...identity } = describeCopies(join(destination, planFolder(directory)));
    Object.assign(entry, identity).diagnostics.push(...diagnostics);
  } else entry.diagnostics.push({ code: 'unavailable', message: 'It is outside the allowed roots.' });
  if (isChanged(entry))
    entry.diagnostics.push({ code: 'plan-changed', message: 'A thread is bound to another revision.' });
  return entry;
}

/**
 * Takes a snapshot. The caller holds the lock that every write of a plan takes, so no plan is written between the copy
 * of the database and that of the plans.
 */
export async function capture(job: ICapture, report: IReportProgress): Promise<void> {
  const { stateRoot, destination } = job;
  await copyDatabase(job);
  const path = join(destination, DATABASE);
  const database = factsOf(measured(chunksInside(destination, DATABASE), 'hashing', statSync(path).size, report));
  const db = await openDatabase(path, { readonly: true });
  let recordCount = 0;
  const add = (record: object): void => {
    appendFileSync(join(destination, MANIFEST), `${JSON.stringify(record)}\n`, { mode: 0o600 });
    recordCount++;
  };
  try {
    const stamp = readStampRow(db) as IStamp;
    const keyPath = statePaths(stateRoot).actionKey;
    const key = unlessMissing(() => readFileSync(keyPath));
    if (!key || sha256(key) !== stamp.key_fingerprint)
      throw new HqError(
        'JG_AGENT_HQ_SNAPSHOT_FAILED',
        `${keyPath} was removed or replaced while the controller ran. Put it back.`,
      );
    writeInside(destination, ACTION_KEY, [key]);
    const schema = { schemaVersion: stamp.version, schemaHash: stamp.schema_hash };
    add({
      kind: 'header',
      formatVersion: FORMAT_VERSION,
      ...schema,
      packageVersion: VERSION,
      stateRoot,
      createdAt: Date.now(),
    });
    add({ kind: 'database', ...database });
    add({ kind: 'action-key', ...factsOf([key]) });
    for (const directory of registeredPlans(db)) add(await capturePlan(job, db, directory));
  } finally {
    db.close();
  }
  writeAndSync(openSync(join(destination, MANIFEST), 'r+'), []);
  const complete: IComplete = { manifestSha256: factsOf(chunksInside(destination, MANIFEST)).sha256, recordCount };
  writeInside(destination, COMPLETE, [Buffer.from(`${JSON.stringify(complete)}\n`)]);
}
