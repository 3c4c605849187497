import { Worker } from 'node:worker_threads';
import { onAbort } from '../../../shared/base/async.ts';
import { HqError, type IErrorBody } from '../../../shared/base/errors.ts';
import { workerUrl } from '../../../shared/node/build.ts';
import type {
  IHqSnapshotInspection,
  IHqSnapshotOptions,
  IHqSnapshotProgress,
} from '../../contracts/storage/storage.ts';
import type { IArchiving } from './archive.ts';
import type { ICapture } from './capture.ts';
import type { IRestore } from './restore.ts';

export interface IJobs {
  capture(job: ICapture): Promise<void>;
  inspect(directory: string): Promise<IHqSnapshotInspection>;
  restore(job: IRestore): Promise<string>;
  pack(job: IArchiving & { manifestSha256: string }): Promise<void>;
  unpack(job: IArchiving): Promise<void>;
}

export type IJobMessage =
  { progress: IHqSnapshotProgress } | { output: unknown } | { error: IErrorBody; cause: string | undefined };

/** V8 would otherwise let the cipher's garbage take tens of megabytes. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 4 };

/**
 * Runs a job in a worker of its own, so that neither SQLite nor the cipher blocks this thread. The worker has ended by
 * the time that this settles.
 */
export async function runJob<Name extends keyof IJobs>(
  name: Name,
  input: Parameters<IJobs[Name]>[0],
  { onProgress, signal }: IHqSnapshotOptions,
): Promise<Awaited<ReturnType<IJobs[Name]>>> {
  const abort = new Int32Array(new SharedArrayBuffer(4));
  const stopWatching = onAbort(signal, () => Atomics.store(abort, 0, 1));
  const worker = new Worker(workerUrl('snapshot-worker'), {
    workerData: { name, input, abort },
    execArgv: [],
    resourceLimits: RESOURCE_LIMITS,
  });
  let ending: IJobMessage | undefined;
  let cause: unknown;
  let thrown: { error: unknown } | undefined;
  worker.on('message', (message: IJobMessage): void => {
    try {
      if (!('progress' in message)) ending = message;
      else if (!thrown) onProgress?.(message.progress);
    } catch (error) {
      thrown = { error };
      Atomics.store(abort, 0, 1);
    }
  });
  await new Promise((resolve) => worker.on('error', (error) => (cause = error)).on('exit', resolve));
  stopWatching();
  if (thrown) throw thrown.error;
  if (signal?.aborted)
    throw new HqError('JG_AGENT_HQ_SNAPSHOT_FAILED', 'It was stopped. Nothing was kept.', { cause: signal.reason });
  if (ending && 'output' in ending) return ending.output as Awaited<ReturnType<IJobs[Name]>>;
  if (ending && 'error' in ending) throw HqError.fromBody(ending.error, ending.cause);
  throw new HqError('JG_AGENT_HQ_SNAPSHOT_FAILED', 'The worker ended before its job did. Nothing was kept.', { cause });
}
