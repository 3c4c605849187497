// Backfill is Codex's building of its index of saved sessions. A server that finds no index builds one before it
// answers anything, which can take minutes. Ending it part-way leaves a lease of 15 minutes, during which no Codex of
// that user can start.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { deferred, ignore, onAbort, settlesWithin } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import { projectDirectoryOf } from '../../system/project-directory.ts';
import type { IIndexedBytes } from '../port-history.ts';
import { stillIndexing } from '../stored-items.ts';
import { listRollouts, readBackfill, withSizes } from './state-files.ts';
import type { ITransport, ITransportOpener } from './transport.ts';

const POLL_MS = 250;
/** How long to wait for a server that neither indexes nor exits. */
const IDLE_MS = 10_000;
const LEASE_SECONDS = 900;
/**
 * The share of a call's time limit that waiting for the index may take, so that the call can still say why it failed.
 */
export const WAITING_SHARE = 0.8;

/**
 * Waits for `indexing` and returns its result. If it is still under way after `budgetMs`, throws `JG_AGENT_HQ_BUSY`
 * with its progress.
 */
export async function waitForIndexing<Value>(
  indexing: Promise<Value>,
  budgetMs: number,
  progress: () => IIndexedBytes | null,
): Promise<Value> {
  // While there is no progress to report, the files are still being checked and there may be nothing to index, so the
  // wait goes on.
  while (!(await settlesWithin(indexing, budgetMs)))
    if (progress()) throw stillIndexing('Codex is indexing its saved sessions', progress());
  return indexing;
}

/** Has Codex build its index in a process that nothing of ours ever ends, and keeps our servers waiting meanwhile. */
export class Backfill {
  /** How far the index has got. Null unless it is being built. */
  progress: IIndexedBytes | null = null;
  readonly #locate: () => string;
  readonly #env: IEnvironment;
  readonly #closing: AbortSignal;
  #building: Promise<void> | undefined;

  /** Once `closing` aborts, the indexing is left to finish by itself. */
  constructor(locate: () => string, env: IEnvironment, closing: AbortSignal) {
    this.#locate = locate;
    this.#env = env;
    this.#closing = closing;
  }

  /** Resolves once a server can start without building the index. Past `budgetMs` it throws `JG_AGENT_HQ_BUSY`. */
  async wait(budgetMs: number, signal?: AbortSignal): Promise<void> {
    this.#building ??= this.#build().finally((): void => {
      this.#building = undefined;
      this.progress = null;
    });
    const over = deferred();
    this.#building.then(over.resolve, over.reject);
    const stopWatching = onAbort(signal, () => over.reject(signal?.reason));
    await waitForIndexing(over.promise, budgetMs, () => this.progress).finally(stopWatching);
  }

  /** Makes a transport wait for the index before it starts its server. `timeoutMs` is the deadline of its caller. */
  before(open: ITransportOpener, timeoutMs: number): ITransportOpener {
    return async (receive: (message: unknown) => void): Promise<ITransport> => {
      await this.wait(timeoutMs * WAITING_SHARE);
      let hasSpoken = false;
      const transport = await open((message: unknown): void => {
        hasSpoken = true;
        receive(message);
      });
      // A server that has not answered yet may be building its index of sessions, as a newer Codex does for a new
      // format. Ending it then would lock every Codex out for 15 minutes, so it is not ended while the index is locked.
      const close = async (): Promise<void> => {
        while (!hasSpoken && !transport.isShared && (await this.#isLeased()))
          if (await settlesWithin(transport.ended, POLL_MS)) break;
        await transport.close();
      };
      return { ...transport, close };
    };
  }

  async #isLeased(): Promise<boolean> {
    const state = await readBackfill(this.#env);
    return state?.status === 'running' && Date.now() / 1000 - state.updatedAt < LEASE_SECONDS;
  }

  async #build(): Promise<void> {
    const env = this.#env;
    let state = await readBackfill(env);
    if (state?.status === 'complete') return;
    const found = await Promise.all([listRollouts(env, 'sessions'), listRollouts(env, 'archived_sessions')]);
    const files = await withSizes(env, found.flat());
    if (files.length === 0) return;
    const bytesUpTo = (last: string): number =>
      files.reduce((sum, { path, bytes }) => sum + (path <= last ? bytes : 0), 0);
    const totalBytes = bytesUpTo('\uffff');
    const report = (watermark?: string | null): void => {
      this.progress = { indexedBytes: bytesUpTo(watermark ?? ''), totalBytes };
    };
    report(state?.watermark);
    // While another process has the index locked, a server waits for 30 seconds and then exits. So it is run again for
    // as long as the index makes progress.
    for (;;) {
      const before = state?.watermark ?? null;
      await this.#runServer(report);
      state = await readBackfill(env);
      if (state?.status !== 'running') return;
      if (state.watermark === before) throw stalled();
    }
  }

  /**
   * Runs a Codex server with no input, which builds its index of sessions and then exits. It is detached and not
   * tracked, so it outlives the controller's stop or crash.
   */
  async #runServer(report: (watermark: string | null) => void): Promise<void> {
    const options = { cwd: projectDirectoryOf(this.#env), env: this.#env, detached: true, stdio: 'ignore' } as const;
    const server = spawn(this.#locate(), ['app-server'], options);
    server.unref();
    const over = deferred<unknown>();
    void once(server, 'exit').catch(ignore).then(over.resolve);
    const stopWatching = onAbort(this.#closing, () => over.resolve(null));
    for (let idleMs = 0; idleMs < IDLE_MS && !(await settlesWithin(over.promise, POLL_MS)); ) {
      const state = await readBackfill(this.#env);
      idleMs = state?.status === 'running' ? 0 : idleMs + POLL_MS;
      if (state) report(state.watermark);
    }
    stopWatching();
    if (this.#closing.aborted) throw new HqError('JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'The controller is stopping.');
  }
}

/** Like `Backfill.before`, for a program that starts one server, and should not go on watching the indexing after that. */
export function onceIndexed(
  path: string,
  env: IEnvironment,
  open: ITransportOpener,
  timeoutMs: number,
): ITransportOpener {
  const done = new AbortController();
  const openIndexed = new Backfill(() => path, env, done.signal).before(open, timeoutMs);
  return (receive: (message: unknown) => void) => openIndexed(receive).finally(() => done.abort());
}

function stalled(): HqError {
  const message =
    'codex cannot start: another Codex process began to index the saved sessions, and is making no progress. If it was ended, Codex takes the work over 15 minutes after it stopped.';
  return new HqError('JG_AGENT_HQ_PROVIDER_FAILED', message, { nativeRejection: true });
}
