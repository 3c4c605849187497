import { statSync } from 'node:fs';
import { join } from 'node:path';
import { settlesWithin } from '../../../shared/base/async.ts';
import { conflict, hasErrorCode } from '../../../shared/base/errors.ts';
import { keepRecent } from '../../../shared/base/recent.ts';
import type { IHandlers, IHqRequest } from '../../contracts/commands.ts';
import type { ICaptureState, IHqSnapshotInspection, IHqSnapshotProgress } from '../../contracts/storage/storage.ts';
import type { ICore, IFeature } from '../../core/index.ts';
import { statePaths } from '../../system/state-root.ts';
import type { Plans } from '../plans/index.ts';
import type { ICapture } from './capture.ts';
import { runJob } from './jobs.ts';
import { DATABASE } from './manifest.ts';
import { vacant, withOutput } from './outputs.ts';

/** How long a `snapshot-create` request waits for the end before it answers with the progress so far. */
const ANSWER_MS = 200;
const REMEMBERED = 32;

export interface ICaptureServices extends ICore, Pick<ICapture, 'driver'> {
  plans: Plans;
}

interface IRun {
  destination: string;
  /** The latest progress. Undefined while SQLite copies the database, since it reports none. */
  progress: IHqSnapshotProgress | undefined;
  ended: Promise<IHqSnapshotInspection>;
}

function sizeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

/** The snapshots that this controller is taking, or took lately. */
export class Captures implements IFeature {
  readonly handlers: Pick<IHandlers, 'snapshot-create'> = { 'snapshot-create': (request) => this.#answer(request) };
  readonly #services: ICaptureServices;
  readonly #runs = new Map<string, IRun>();
  readonly #unfinished = new Set<Promise<unknown>>();
  readonly #stopping = new AbortController();

  constructor(services: ICaptureServices) {
    this.#services = services;
  }

  hasWork(): boolean {
    return this.#unfinished.size > 0;
  }

  /** Whether a request, not yet validated, asks about a snapshot that has been begun. */
  isAbout(request: unknown): boolean {
    const { kind, id = '' } = (request ?? {}) as { kind?: string; id?: string };
    return kind === 'snapshot-create' && this.#runs.has(id);
  }

  async #answer({ id, destination }: IHqRequest<'snapshot-create'>): Promise<ICaptureState> {
    const run = this.#runs.get(id) ?? this.#begin(destination);
    if (run.destination !== destination)
      throw conflict(`The ID ${id} was already used for another destination. Use a new ID.`);
    keepRecent(this.#runs, id, run, REMEMBERED);
    if (await settlesWithin(run.ended, ANSWER_MS)) return { state: 'completed', inspection: await run.ended };
    const doneBytes = sizeOf(join(destination, DATABASE));
    const totalBytes = Math.max(doneBytes, sizeOf(statePaths(this.#services.stateRoot).database));
    return { state: 'running', progress: run.progress ?? { phase: 'copying', doneBytes, totalBytes } };
  }

  /** Aborts the snapshots under way. */
  async stop(): Promise<void> {
    this.#stopping.abort();
  }

  /** Waits until each aborted snapshot has removed what it had written. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#unfinished);
  }

  #begin(given: string): IRun {
    const { plans, trackWork, stateRoot, allowedRoots, driver } = this.#services;
    const source = { stateRoot, allowedRoots, driver };
    const destination = vacant(given);
    const options = {
      signal: this.#stopping.signal,
      onProgress: (progress: IHqSnapshotProgress): void => {
        run.progress = progress;
      },
    };
    const take = async (): Promise<IHqSnapshotInspection> => {
      await plans
        .whileUnwritten((lockLabel) => runJob('capture', { ...source, destination, lockLabel }, options))
        .catch((error: unknown) =>
          Promise.reject(hasErrorCode(error, 'JG_AGENT_HQ_LOCK_TIMEOUT') ? conflict(error.message) : error),
        );
      return runJob('inspect', destination, options);
    };
    const ended = trackWork(withOutput(destination, 'directory', take)).finally(() => this.#unfinished.delete(ended));
    const run: IRun = { destination: given, progress: undefined, ended };
    this.#unfinished.add(ended);
    return run;
  }
}
