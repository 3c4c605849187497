import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { inTransaction } from '../../../shared/node/sqlite.ts';
import type { IRestoreStep } from '../../core/index.ts';
import { hideThreads, type IMigration, openStateDatabase, setLedgerId } from '../../core/store.ts';
import type { IListedFile, IReportProgress } from './file-facts.ts';
import { chunksInside, measured, verified, writeInside } from './files.ts';
import { filesOfPlan, MANIFEST, readManifest } from './manifest.ts';

/** The name of a restored state root until it is complete, so that a crash leaves nothing that looks like one. */
const STAGE = 'state.partial';

export interface IRestore {
  snapshotDirectory: string;
  /** The empty directory into which the snapshot is restored. */
  destination: string;
  /** The manifest's hash, from the inspection that came before the restore. */
  manifestSha256: string;
}

/**
 * Restores a snapshot, and returns the new ledger's ID. The copies are verified as they are made, in case the snapshot
 * has changed since its inspection.
 */
export async function restore(
  { snapshotDirectory: source, destination, manifestSha256 }: IRestore,
  { migrations, restoreSteps }: { migrations: readonly IMigration[]; restoreSteps: readonly IRestoreStep[] },
  report: IReportProgress,
): Promise<string> {
  const copy = (file: IListedFile, to: string): void =>
    writeInside(
      destination,
      to,
      measured(verified(chunksInside(source, file.path), file), 'copying', file.byteCount, report),
    );
  copy({ path: MANIFEST, byteCount: statSync(join(source, MANIFEST)).size, sha256: manifestSha256 }, MANIFEST);
  const manifest = readManifest(destination);
  for (const file of [manifest.actionKey, manifest.database]) copy(file, `${STAGE}/${file.path}`);
  mkdirSync(join(destination, 'plans'), { mode: 0o700 });
  for (const plan of manifest.plans()) for (const file of filesOfPlan(plan)) copy(file, file.path);
  renameSync(join(destination, MANIFEST), join(destination, 'recovery.jsonl'));

  report({ phase: 'checking', doneBytes: 0, totalBytes: 0 });
  const ledgerId = randomUUID();
  const { db } = await openStateDatabase({ stateRoot: join(destination, STAGE) }, migrations);
  try {
    hideThreads(db, []);
    inTransaction(db, (): void => {
      // A client that retries an action must learn that this ledger may not know what became of it.
      setLedgerId(db, ledgerId);
      for (const step of restoreSteps) step(db);
    });
  } finally {
    db.close();
  }
  renameSync(join(destination, STAGE), join(destination, 'state'));
  const record = { manifestSha256, ledgerId, restoredAt: Date.now() };
  writeInside(destination, 'recovered.json', [Buffer.from(`${JSON.stringify(record)}\n`)]);
  return ledgerId;
}
