import { randomBytes } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { quote } from 'shell-quote';
import type {
  IHqSnapshotInspection,
  IHqSnapshotOptions,
  IHqSnapshotProgress,
} from '../../../controller/contracts/storage/storage.ts';
import { invalid } from '../../../controller/features/snapshots/errors.ts';
import { vacant, withOutput } from '../../../controller/features/snapshots/outputs.ts';
import {
  ARCHIVE_KEY_BYTES,
  createHqSnapshot,
  inspectHqSnapshot,
  packHqSnapshot,
  restoreHqSnapshot,
  unpackHqSnapshot,
} from '../../../controller/features/snapshots/snapshots.ts';
import { statePaths } from '../../../controller/system/state-root.ts';
import { ignore } from '../../../shared/base/async.ts';
import { readNamedFile, whyUnreadable } from '../../../shared/node/named-file.ts';
import type { Invocation } from '../../framework/command.ts';
import { printNote, printResult } from '../../framework/output.ts';
import { Spinner } from '../../terminal/spinner.ts';
import { EXIT_STATUSES } from '../../terminal/turn-report.ts';
import { withClient } from '../common/client.ts';
import { drawBar } from '../provider/usage-bars.ts';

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

/** Draws a bar while the work runs. The first Ctrl-C has it clean up, or calls `onStop`, and the second leaves at once. */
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
  // Not a reason to stop: it is what `nohup` is there to ignore.
  process.on('SIGHUP', ignore);
  const onProgress = (progress: IHqSnapshotProgress): void => {
    latest = progress;
  };
  return work({ onProgress, signal: stop.signal }).finally(() => spinner.stop());
}

/** The file may be a pipe. Its name is never repeated, in case the key itself was given in its place. */
function readKey(invocation: Invocation): Uint8Array {
  let bytes: Buffer;
  try {
    // A password manager that writes the key may first wait for a person.
    bytes = readNamedFile(invocation.text('key-file') ?? '', MAX_KEY_FILE_BYTES, Number.POSITIVE_INFINITY);
  } catch (error) {
    throw invalid(`The file that --key-file names ${whyUnreadable(error)}.`);
  }
  const text = new TextDecoder().decode(bytes).trim();
  if (/^[\da-f]{64}$/i.test(text)) return Buffer.from(text, 'hex');
  // Text of that length is a password, or half of a key.
  if (bytes.length === ARCHIVE_KEY_BYTES && /[^\s!-~]/.test(text)) return bytes;
  throw invalid(
    `A key file holds 64 hex digits, or ${ARCHIVE_KEY_BYTES} raw bytes. "jg-agent-hq snapshot keygen" writes one.`,
  );
}

export function create(invocation: Invocation): Promise<undefined> {
  const { stateRoot } = invocation.location();
  if (invocation.has('state-root') && !existsSync(statePaths(stateRoot).database))
    throw invalid(`${stateRoot} has no database, so there is nothing to take a snapshot of.`);
  const leave = (): never => {
    printNote('The controller goes on with the snapshot. "jg-agent-hq snapshot inspect" says whether it is complete.');
    process.exit(EXIT_STATUSES.interrupted);
  };
  return withClient(invocation, async (hq): Promise<undefined> => {
    const inspection = await withProgress((options) => createHqSnapshot(hq, invocation.argument(0), options), leave);
    return printResult(invocation, 'snapshot-create', inspection, () => describe(inspection));
  });
}

export async function inspect(invocation: Invocation): Promise<undefined> {
  const inspection = await withProgress((options) => inspectHqSnapshot(invocation.argument(0), options));
  return printResult(invocation, 'snapshot-inspect', inspection, () => describe(inspection));
}

export async function restore(invocation: Invocation): Promise<undefined> {
  const paths = { snapshotDirectory: invocation.argument(0), destination: invocation.argument(1) };
  const result = await withProgress((options) => restoreHqSnapshot({ ...paths, ...options }));
  const sentence = `Restored, with every thread uncertain and every task paused. The plans' files are in ${result.recoveryRoot}.
Use it with: --state-root ${quote([result.stateRoot])}`;
  return printResult(invocation, 'snapshot-restore', result, () => sentence);
}

export async function pack(invocation: Invocation): Promise<undefined> {
  const key = readKey(invocation);
  const result = await withProgress((options) =>
    packHqSnapshot(invocation.argument(0), invocation.argument(1), key, options),
  );
  return printResult(
    invocation,
    'snapshot-pack',
    result,
    () => `Wrote ${result.archivePath}, ${megabytes(result.byteCount)}.`,
  );
}

export async function unpack(invocation: Invocation): Promise<undefined> {
  const key = readKey(invocation);
  const inspection = await withProgress((options) =>
    unpackHqSnapshot(invocation.argument(0), invocation.argument(1), key, options),
  );
  return printResult(invocation, 'snapshot-unpack', inspection, () => describe(inspection));
}

export async function keygen(invocation: Invocation): Promise<undefined> {
  const path = vacant(invocation.argument(0));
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
