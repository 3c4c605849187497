import { randomUUID } from 'node:crypto';
import { existsSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { HqError, hasErrorCode } from '../../../shared/base/errors.ts';
import type { IRequester } from '../../contracts/commands.ts';
import type { IHqSnapshotInspection, IHqSnapshotOptions } from '../../contracts/storage/storage.ts';
import { invalid } from './errors.ts';
import { runJob } from './jobs.ts';
import { existing, vacant, withOutput } from './outputs.ts';

export const ARCHIVE_KEY_BYTES = 32;

export interface IHqRestoreOptions extends IHqSnapshotOptions {
  snapshotDirectory: string;
  /** The folder to create. It must not exist yet. */
  destination: string;
}

export interface IHqRestoreResult {
  /** The restored state root. Pass it to `createAgentHq`, with allowed roots of your choice. */
  stateRoot: string;
  /** The folder with the copies of the plans' files. Nothing is written to where they came from. */
  recoveryRoot: string;
  ledgerId: string;
  inspection: IHqSnapshotInspection;
}

function checkKey(key: Uint8Array): void {
  if (!(key instanceof Uint8Array) || key.length !== ARCHIVE_KEY_BYTES)
    throw invalid(`The key must be ${ARCHIVE_KEY_BYTES} bytes.`);
}

/**
 * Copies a running controller's database, key and plans to a new directory, and verifies the copy. Agents go on meanwhile.
 *
 * @param hq What `createAgentHq` or `connect` returned. The controller does the work, and finishes it if a client leaves.
 * @example
 * const { actionCount } = await createHqSnapshot(hq, '/backups/monday');
 */
export async function createHqSnapshot(
  hq: { request: IRequester },
  destination: string,
  { onProgress }: Pick<IHqSnapshotOptions, 'onProgress'> = {},
): Promise<IHqSnapshotInspection> {
  const request = { kind: 'snapshot-create', id: randomUUID(), destination: vacant(destination) } as const;
  for (let isBegun = false; ; isBegun = true) {
    const { result } = await hq.request(request).catch((error: unknown): never => {
      // The destination did not exist at the first request. If a later one finds it taken, the controller has restarted
      // and found this snapshot's own partial output.
      const isDebris =
        isBegun && hasErrorCode(error, 'JG_AGENT_HQ_SNAPSHOT_INVALID') && existsSync(request.destination);
      if (!isDebris) throw error;
      const message = `The controller died during the snapshot, so ${request.destination} may be incomplete. Delete it, and try again.`;
      throw new HqError('JG_AGENT_HQ_SNAPSHOT_FAILED', message, { cause: error });
    });
    if (result.state === 'completed') return result.inspection;
    onProgress?.(result.progress);
  }
}

/**
 * Verifies a snapshot's files, its database and each report. The hashes reveal damage, but not who made the snapshot.
 *
 * @example
 * const { actionCount, planCount } = await inspectHqSnapshot('/backups/monday');
 */
export async function inspectHqSnapshot(
  directory: string,
  options: IHqSnapshotOptions = {},
): Promise<IHqSnapshotInspection> {
  const found = existing(directory);
  if (!statSync(found).isDirectory())
    throw invalid(`${directory} is not a folder. If it is an archive, unpack it first.`);
  return runJob('inspect', found, options);
}

/**
 * Makes a new state root from a snapshot. No work in it starts again until you resume it.
 *
 * @example
 * const { stateRoot } = await restoreHqSnapshot({ snapshotDirectory: '/backups/monday', destination: '/restored' });
 */
export async function restoreHqSnapshot({
  snapshotDirectory,
  destination: given,
  ...options
}: IHqRestoreOptions): Promise<IHqRestoreResult> {
  const destination = vacant(given);
  const inspection = await inspectHqSnapshot(snapshotDirectory, options);
  const job = { snapshotDirectory: inspection.directory, destination, manifestSha256: inspection.manifestSha256 };
  const ledgerId = await withOutput(destination, 'directory', () => runJob('restore', job, options));
  return { stateRoot: join(destination, 'state'), recoveryRoot: join(destination, 'plans'), ledgerId, inspection };
}

/**
 * Verifies a snapshot, and encrypts it into one new file. The key is 32 bytes, and is stored nowhere.
 *
 * @example
 * const key = crypto.getRandomValues(new Uint8Array(32));
 * await packHqSnapshot('/backups/monday', '/backups/monday.hq', key);
 */
export async function packHqSnapshot(
  snapshotDirectory: string,
  archivePath: string,
  key: Uint8Array,
  options: IHqSnapshotOptions = {},
): Promise<{ archivePath: string; byteCount: number }> {
  checkKey(key);
  const path = vacant(archivePath);
  const { directory, manifestSha256 } = await inspectHqSnapshot(snapshotDirectory, options);
  await withOutput(path, 'file', () => runJob('pack', { directory, archivePath: path, key, manifestSha256 }, options));
  return { archivePath: path, byteCount: statSync(path).size };
}

/**
 * Decrypts an archive into a snapshot. The destination appears only once the whole archive is authenticated, and the
 * snapshot in it verified.
 *
 * @example
 * await unpackHqSnapshot('/backups/monday.hq', '/backups/monday', key);
 */
export async function unpackHqSnapshot(
  archivePath: string,
  destination: string,
  key: Uint8Array,
  options: IHqSnapshotOptions = {},
): Promise<IHqSnapshotInspection> {
  checkKey(key);
  const source = existing(archivePath);
  const directory = vacant(destination);
  const stage = join(dirname(directory), `.unpacking-${randomUUID()}`);
  return withOutput(stage, 'directory', async (): Promise<IHqSnapshotInspection> => {
    await runJob('unpack', { directory: stage, archivePath: source, key }, options);
    const inspection = await runJob('inspect', stage, options);
    await withOutput(directory, 'directory', () => renameSync(stage, directory));
    return { ...inspection, directory };
  });
}
