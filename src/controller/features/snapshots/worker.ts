import { inspect as describe } from 'node:util';
import { type MessagePort, parentPort, workerData } from 'node:worker_threads';
import type { IHqSnapshotProgress } from '../../contracts/storage/storage.ts';
import type { IRestoreStep } from '../../core/index.ts';
import type { IMigration } from '../../core/store.ts';
import { pack, unpack } from './archive.ts';
import { capture } from './capture.ts';
import { failed } from './errors.ts';
import { inspect } from './inspect.ts';
import type { IJobMessage, IJobs } from './jobs.ts';
import { restore } from './restore.ts';

const PROGRESS_MS = 50;

/** The body of a snapshot worker, which does one job and ends. */
export async function serveSnapshotJob(features: {
  migrations: readonly IMigration[];
  restoreSteps: readonly IRestoreStep[];
}): Promise<void> {
  const { name, input, abort } = workerData as { name: keyof IJobs; input: never; abort: Int32Array };
  const send = (message: IJobMessage): void => (parentPort as MessagePort).postMessage(message);
  let last = { phase: '', at: 0 };
  const report = (progress: IHqSnapshotProgress): void => {
    if (Atomics.load(abort, 0) !== 0) throw new Error('The job was given up');
    if (
      progress.phase === last.phase &&
      performance.now() - last.at < PROGRESS_MS &&
      progress.doneBytes < progress.totalBytes
    )
      return;
    last = { phase: progress.phase, at: performance.now() };
    send({ progress });
  };
  const jobs: IJobs = {
    capture: (job) => capture(job, report),
    inspect: (directory) => inspect(directory, features.migrations, report),
    restore: (job) => restore(job, features, report),
    pack: async (job) => pack(job, report),
    unpack: async (job) => unpack(job, report),
  };
  try {
    send({ output: await jobs[name](input) });
  } catch (thrown) {
    const error = failed(thrown);
    send({ error: error.toJSON(), cause: error.cause === undefined ? undefined : describe(error.cause) });
  }
}
