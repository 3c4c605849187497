import { Worker } from 'node:worker_threads';
import { deferred, type IDeferred } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import { workerUrl } from '../../../shared/node/build.ts';
import type { IIndexProgress } from '../../contracts/history/history.ts';
import { LIMITS } from '../../contracts/limits.ts';
import { modelFailed } from '../cli-errors.ts';
import type { IProviderContext } from '../port-context.ts';
import type { IInputQuery, IInputTrace, IProviderHistory, ISessionAddress } from '../port-history.ts';
import { CLAUDE, claudeDirectory } from './cli.ts';
import type { ITranscriptOperations, IWorkerMessage, IWorkerRequest, IWorkerSetup } from './transcripts/operations.ts';

/** An unused worker is ended after this long, which gives its memory back. */
const LINGER_MS = 60_000;
/** The share of a read's time limit that indexing may take, so that the read can still report how far it got. */
const INDEXING_SHARE = 0.8;

/** Indexing makes garbage so fast that Node would otherwise grow the young generation to many times this. */
const HEAP = { maxYoungGenerationSizeMb: 8 };

type IName = keyof ITranscriptOperations;

/** One run of the transcript worker. */
class WorkerRun {
  readonly progress: Map<string, Omit<IIndexProgress, 'provider'>> = new Map();
  readonly ended: IDeferred<void> = deferred();
  isEnding = false;
  hasFoundCorruption = false;
  readonly #worker: Worker;
  readonly #pending = new Map<number, IDeferred<unknown>>();
  readonly #linger = setTimeout(() => this.#pending.size === 0 && this.close(), LINGER_MS).unref();
  #lastId = 0;

  constructor(setup: IWorkerSetup) {
    this.#worker = new Worker(workerUrl('transcript-worker'), {
      workerData: setup,
      execArgv: [],
      resourceLimits: HEAP,
    });
    const end = (cause: unknown): void => {
      this.isEnding = true;
      clearTimeout(this.#linger);
      const error = new HqError('JG_AGENT_HQ_UNAVAILABLE', 'The reader of transcripts stopped. Try again.', { cause });
      for (const call of this.#pending.values()) call.reject(error);
      this.ended.resolve();
    };
    this.#worker.on('error', end).on('exit', end);
    this.#worker.on('message', (message: IWorkerMessage): void => this.#receive(message));
  }

  call(name: IName, args: unknown[]): Promise<unknown> {
    const call = deferred<unknown>();
    this.#worker.postMessage({ id: ++this.#lastId, name, args } satisfies IWorkerRequest);
    this.#pending.set(this.#lastId, call);
    return call.promise;
  }

  close(): Promise<void> {
    if (!this.isEnding) this.#worker.postMessage('close' satisfies IWorkerRequest);
    this.isEnding = true;
    return this.ended.promise;
  }

  #receive(message: IWorkerMessage): void {
    if ('nativeId' in message) {
      const { nativeId, bytes } = message;
      if (bytes) this.progress.set(nativeId, { nativeId, ...bytes });
      else this.progress.delete(nativeId);
      return;
    }
    const call = this.#pending.get(message.id);
    this.#pending.delete(message.id);
    this.#linger.refresh();
    if ('output' in message) call?.resolve(message.output);
    else {
      this.hasFoundCorruption ||= message.isCorruption;
      call?.reject(HqError.fromBody(message.error, message.cause));
    }
  }
}

/** The CLI has no request for history, so this reads its transcripts, in a worker that is started on first use. */
export class ClaudeHistory implements IProviderHistory {
  readonly listSessions: ITranscriptOperations['listSessions'] = (query) => this.#call('listSessions', query);
  readonly readSession: ITranscriptOperations['readSession'] = (id, roots) => this.#call('readSession', id, roots);
  readonly listTurns: ITranscriptOperations['listTurns'] = (session, page) => this.#call('listTurns', session, page);
  readonly listItems: ITranscriptOperations['listItems'] = (session, query) => this.#call('listItems', session, query);
  readonly readItem: ITranscriptOperations['readItem'] = (session, item) => this.#call('readItem', session, item);
  readonly search: ITranscriptOperations['search'] = (session, query) => this.#call('search', session, query);
  readonly #context: IProviderContext;
  #run: WorkerRun | undefined;

  constructor(context: IProviderContext) {
    this.#context = context;
  }

  async findInput(session: ISessionAddress, query: IInputQuery): Promise<IInputTrace | null> {
    const trace = await this.#call('traceInput', session, query);
    if (!trace?.ending) return trace && { turnId: trace.turnId, outcome: null };
    const { httpStatus, ...outcome } = trace.ending;
    const error = outcome.state === 'failed' ? modelFailed(CLAUDE, httpStatus || null, null, undefined) : undefined;
    return { turnId: trace.turnId, outcome: { ...outcome, error } };
  }

  progress(): Omit<IIndexProgress, 'provider'>[] {
    return [...(this.#run?.progress.values() ?? [])];
  }

  async close(): Promise<void> {
    await this.#run?.close();
  }

  /** Calls the worker. If the index is damaged, it is deleted and the call is made once more. */
  async #call<Name extends IName>(
    name: Name,
    ...args: Parameters<ITranscriptOperations[Name]>
  ): Promise<Awaited<ReturnType<ITranscriptOperations[Name]>>> {
    const run = await this.#running();
    const output = await run.call(name, args).catch(async (error: unknown): Promise<unknown> => {
      if (!run.hasFoundCorruption) throw error;
      return (await this.#running()).call(name, args);
    });
    return output as Awaited<ReturnType<ITranscriptOperations[Name]>>;
  }

  async #running(): Promise<WorkerRun> {
    const { env, cacheDirectory, timeoutMs, signal } = this.#context;
    const last = this.#run;
    if (last && !last.isEnding && !last.hasFoundCorruption) return last;
    if (last) await last.close();
    if (this.#run !== last) return this.#running();
    signal.throwIfAborted();
    this.#run = new WorkerRun({
      projects: claudeDirectory(env, 'projects'),
      cacheDirectory,
      budgetMs: Math.min(timeoutMs, LIMITS.waitMs) * INDEXING_SHARE,
      isIndexDiscarded: last?.hasFoundCorruption ?? false,
    });
    return this.#run;
  }
}
