import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { HqError } from '../../../shared/base/errors.ts';
import { type IDatabase, openDatabase } from '../../../shared/node/sqlite.ts';
import { isSameRevision } from '../../contracts/plans/revision.ts';
import type { IHqSnapshotInspection } from '../../contracts/storage/storage.ts';
import { checkStamp, countActions, type IMigration, readStampRow } from '../../core/store.ts';
import { boundRevisions, registeredPlans } from '../plans/store.ts';
import { verifyReports } from '../tasks/store.ts';
import { invalid } from './errors.ts';
import type { IListedFile, IReportProgress } from './file-facts.ts';
import { chunksInside, factsOf, measured, verified } from './files.ts';
import {
  COMPLETE,
  DATABASE,
  filesOfPlan,
  type IManifest,
  type IPlanEntry,
  MANIFEST,
  planFolder,
  readComplete,
  readManifest,
} from './manifest.ts';
import { describeCopies, isChanged } from './plan-entries.ts';

/** SQLite would read these beside the database, and so see what no hash covers. */
const SIDE_FILES = ['-wal', '-journal', '-shm'].map((suffix) => DATABASE + suffix);

function isThere(root: string, path: string): boolean {
  return lstatSync(join(root, path), { throwIfNoEntry: false }) !== undefined;
}

function verify(chunks: Iterable<Uint8Array>, file: IListedFile): void {
  for (const _chunk of verified(chunks, file));
}

function checkPlan(root: string, db: IDatabase, entry: IPlanEntry): void {
  const { directory, files, revision, planId, diagnostics } = entry;
  const folder = planFolder(directory);
  for (const file of filesOfPlan(entry)) verify(chunksInside(root, file.path), file);
  const hasUnlisted = Object.entries(files).some(([name, listed]) => !listed && isThere(root, `${folder}/${name}`));
  const found = describeCopies(join(root, folder));
  // Compare the revisions only if both are known, since the version that took the snapshot and this one may differ in
  // which files they can parse.
  const isSamePlan =
    !revision || !found.revision || (isSameRevision(revision, found.revision) && planId === found.planId);
  const isSameBinding = isDeepStrictEqual(entry.boundRevisions, boundRevisions(db, directory));
  if (
    hasUnlisted ||
    !isSamePlan ||
    !isSameBinding ||
    isChanged(entry) !== diagnostics.some(({ code }) => code === 'plan-changed')
  )
    throw invalid(`The snapshot's ${folder} is not as it was recorded.`);
}

function checkPlans(
  root: string,
  db: IDatabase,
  manifest: IManifest,
): Pick<IHqSnapshotInspection, 'planCount' | 'changedPlanCount'> {
  const registered = registeredPlans(db);
  const counts = { planCount: 0, changedPlanCount: 0 };
  const mismatch = (): HqError => invalid("The snapshot's plans are not those that its database names.");
  for (const entry of manifest.plans()) {
    if (registered.next().value !== entry.directory) throw mismatch();
    checkPlan(root, db, entry);
    counts.planCount++;
    counts.changedPlanCount += Number(isChanged(entry));
  }
  if (!registered.next().done) throw mismatch();
  return counts;
}

/** Throws if a report is damaged, and otherwise returns their number. */
function checkReports(db: IDatabase): number {
  let count = 0;
  for (const { reportId, isIntact } of verifyReports(db)) {
    if (!isIntact) throw invalid(`Report ${reportId} does not have its recorded hash.`);
    count++;
  }
  return count;
}

function checkDatabase(
  db: IDatabase,
  { header, actionKey }: IManifest,
  subject: string,
  migrations: readonly IMigration[],
): void {
  const stamp = readStampRow(db);
  checkStamp(subject, stamp, migrations);
  if (stamp.schema_hash !== header.schemaHash || stamp.key_fingerprint !== actionKey.sha256)
    throw invalid("The snapshot's header, database and key do not belong together.");
  const [verdict] = Object.values(db.get<Record<string, string>>('PRAGMA integrity_check(1)') ?? {});
  // Only our own tables' foreign keys are checked. A host is responsible for its own.
  const dangling = db.get(
    "SELECT 1 FROM sqlite_master AS own, pragma_foreign_key_check(own.name) WHERE type = 'table' AND own.name GLOB 'hq_*'",
  );
  if (verdict !== 'ok' || dangling) throw invalid("The snapshot's database fails SQLite's own checks.", verdict);
}

/** Verifies all of a snapshot, and holds little of it in memory at once. */
export async function inspect(
  directory: string,
  migrations: readonly IMigration[],
  report: IReportProgress,
): Promise<IHqSnapshotInspection> {
  if (!isThere(directory, COMPLETE))
    throw invalid(`${directory} is no snapshot, or an unfinished one: it has no ${COMPLETE}.`);
  const { manifestSha256, recordCount } = readComplete(directory);
  if (factsOf(chunksInside(directory, MANIFEST)).sha256 !== manifestSha256)
    throw invalid(`The snapshot's ${MANIFEST} is not as it was recorded.`);
  const manifest = readManifest(directory);
  const { header, database, actionKey } = manifest;
  checkStamp(
    directory,
    { version: header.schemaVersion, schema_hash: header.schemaHash, package_version: header.packageVersion },
    migrations,
  );
  const stray = SIDE_FILES.find((name) => isThere(directory, name));
  if (stray) throw invalid(`The snapshot has a ${stray}, so something has opened its database for writing.`);
  verify(chunksInside(directory, actionKey.path), actionKey);
  verify(measured(chunksInside(directory, database.path), 'hashing', database.byteCount, report), database);

  report({ phase: 'checking', doneBytes: 0, totalBytes: 0 });
  let db: IDatabase | undefined;
  try {
    db = await openDatabase(join(directory, DATABASE), { readonly: true });
    checkDatabase(db, manifest, directory, migrations);
    const plans = checkPlans(directory, db, manifest);
    if (recordCount !== 3 + plans.planCount)
      throw invalid(`The snapshot's ${COMPLETE} counts other records than it has.`);
    return {
      directory,
      header,
      manifestSha256,
      databaseBytes: database.byteCount,
      actionCount: countActions(db),
      reportCount: checkReports(db),
      ...plans,
    };
  } catch (error) {
    throw error instanceof HqError ? error : invalid("The snapshot's database is damaged.", error);
  } finally {
    db?.close();
  }
}
