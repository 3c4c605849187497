import { randomBytes } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { quote } from 'shell-quote';
import type {
  IHqSnapshotInspection,
  IHqSnapshotOptions,
  IHqSnapshotProgress,
} from '../../../controller/contracts/storage/storage.ts';
import { statePaths } from '../../../controller/entries/host.ts';
import {
  ARCHIVE_KEY_BYTES,
  createHqSnapshot,
  inspectHqSnapshot,
  invalidSnapshot,
  packHqSnapshot,
  requireVacantPath,
  restoreHqSnapshot,
  unpackHqSnapshot,
  withOutput,
} from '../../../controller/entries/snapshots.ts';
import { ignore } from '../../../shared/base/async.ts';
import { readNamedFile, whyUnreadable } from '../../../shared/node/named-file.ts';
import { EXIT, type IInvocation, printNote, printResult } from '../../framework/index.ts';
import { drawBar, Spinner } from '../../terminal/index.ts';
import { withClient } from '../common/index.ts';

const MAX_KEY_FILE_BYTES = 1024;

function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}

function describeProgress({ phase, doneBytes, totalBytes }: IHqSnapshotProgress): string {
  if (totalBytes === 0) return phase;
  const percent = (100 * doneBytes) / totalBytes;
  return `${phase.padEnd(10)} ${drawBar(percent)} ${Math.floor(percent)}% of ${megabytes(totalBytes)}`;
}

function describe({
  directory,
  header,
  databaseBytes,
  actionCount,
  reportCount,
  planCount,
  changedPlanCount,
}: IHqSnapshotInspection): string {
  const changed = changedPlanCount > 0 ? `, of which ${changedPlanCount} changed after a thread was bound` : '';
  return `${directory} is verified. It was taken of ${header.stateRoot} at ${new Date(header.createdAt).toLocaleString('sv')}.
Database: ${megabytes(databaseBytes)}. Actions: ${actionCount}. Reports: ${reportCount}. Plans: ${planCount}${changed}.`;
}

/**
 * Draws a progress bar while the work runs. The first Ctrl-C aborts the work and calls `onStop`, and the second exits
 * at once.
 */
async function withProgress<Value>(
  work: (options: IHqSnapshotOptions) => Promise<Value>,
  onStop?: () => void,
): Promise<Value> {
  const stop = new AbortController();
  let latest: IHqSnapshotProgress | undefined;
  const spinner = new Spinner(() => (latest ? describeProgress(latest) : null));
  const interrupt = (): void => {
    spinner.stop();
    stop.abort();
    onStop?.();
  };
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, interrupt);
  // A closed terminal must not stop the work, as under `nohup`.
  process.on('SIGHUP', ignore);
  const onProgress = (progress: IHqSnapshotProgress): void => {
    latest = progress;
  };
  return work({ onProgress, signal: stop.signal }).finally(() => spinner.stop());
}

/**
 * Reads an archive key, from a file or a pipe. Errors never quote the file's name, in case the key itself was passed by
 * mistake.
 */
function readKey(keyFile: string): Uint8Array {
  let bytes: Buffer;
  try {
    // There is no timeout, since a password manager that writes the key may first wait for a person.
    bytes = readNamedFile(keyFile, MAX_KEY_FILE_BYTES, Number.POSITIVE_INFINITY);
  } catch (error) {
    throw invalidSnapshot(`The file that --key-file names ${whyUnreadable(error)}.`);
  }
  const text = new TextDecoder().decode(bytes).trim();
  if (/^[\da-f]{64}$/i.test(text)) return Buffer.from(text, 'hex');
  // 32 printable characters are a password or half of a hex key, and are refused.
  if (bytes.length === ARCHIVE_KEY_BYTES && /[^\s!-~]/.test(text)) return bytes;
  throw invalidSnapshot(
    `A key file holds 64 hex digits, or ${ARCHIVE_KEY_BYTES} raw bytes. "jg-agent-hq snapshot keygen" writes one.`,
  );
}

export function create(invocation: IInvocation<{ destination: string }>): Promise<undefined> {
  const { stateRoot } = invocation.location();
  if (invocation.roots.stateRoot !== undefined && !existsSync(statePaths(stateRoot).database))
    throw invalidSnapshot(`${stateRoot} has no database, so there is nothing to take a snapshot of.`);
  const leave = (): never => {
    printNote('The controller goes on with the snapshot. "jg-agent-hq snapshot inspect" says whether it is complete.');
    process.exit(EXIT.interrupted);
  };
  return withClient(invocation, async (hq): Promise<undefined> => {
    const inspection = await withProgress(
      (options) => createHqSnapshot(hq, invocation.values.destination, options),
      leave,
    );
    return printResult(invocation, 'snapshot-create', inspection, () => describe(inspection));
  });
}

export async function inspect(invocation: IInvocation<{ snapshot: string }>): Promise<undefined> {
  const inspection = await withProgress((options) => inspectHqSnapshot(invocation.values.snapshot, options));
  return printResult(invocation, 'snapshot-inspect', inspection, () => describe(inspection));
}

export async function restore(invocation: IInvocation<{ snapshot: string; destination: string }>): Promise<undefined> {
  const paths = { snapshotDirectory: invocation.values.snapshot, destination: invocation.values.destination };
  const result = await withProgress((options) => restoreHqSnapshot({ ...paths, ...options }));
  const sentence = `Restored, with every thread uncertain and every task paused. The plans' files are in ${result.recoveryRoot}.
Use it with: --state-root ${quote([result.stateRoot])}`;
  return printResult(invocation, 'snapshot-restore', result, () => sentence);
}

export async function pack(
  invocation: IInvocation<{ snapshot: string; archive: string; keyFile: string }>,
): Promise<undefined> {
  const { snapshot, archive, keyFile } = invocation.values;
  const key = readKey(keyFile);
  const result = await withProgress((options) => packHqSnapshot(snapshot, archive, key, options));
  return printResult(
    invocation,
    'snapshot-pack',
    result,
    () => `Wrote ${result.archivePath}, ${megabytes(result.byteCount)}.`,
  );
}

export async function unpack(
  invocation: IInvocation<{ archive: string; destination: string; keyFile: string }>,
): Promise<undefined> {
  const { archive, destination, keyFile } = invocation.values;
  const key = readKey(keyFile);
  const inspection = await withProgress((options) => unpackHqSnapshot(archive, destination, key, options));
  return printResult(invocation, 'snapshot-unpack', inspection, () => describe(inspection));
}

export async function keygen(invocation: IInvocation<{ file: string }>): Promise<undefined> {
  const path = requireVacantPath(invocation.values.file);
  await withOutput(path, 'file', () =>
    writeFileSync(path, `${randomBytes(ARCHIVE_KEY_BYTES).toString('hex')}\n`, { flush: true }),
  );
  return printResult(
    invocation,
    'snapshot-keygen',
    { path },
    () => `Wrote ${path}. Keep a copy apart from the archives: nothing opens them without it.`,
  );
}
