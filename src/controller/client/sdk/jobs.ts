import { ignore } from '../../../shared/base/async.ts';
import type { IHqRequest, IHqResult } from '../../contracts/commands.ts';
import type { IStartedWork } from '../../contracts/jobs/commands.ts';
import { hasJobEnded, waitsForPerson } from '../../contracts/jobs/job-state.ts';
import type { IBatch, IComparison, IJob, IJobReport, IPick } from '../../contracts/jobs/jobs.ts';
import type { IWork } from '../../contracts/jobs/options.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { Channel } from './channel.ts';
import { startTimeout } from './turn-wait.ts';

type IWorkOptions<Kind extends IWork['kind']> = Omit<IWork<Kind>, 'kind' | 'outputSchema'> & {
  /** The folder in which the work is done. The client's workspace unless set. */
  workspaceRoot?: string | undefined;
  /** A UUID of your own. Starting again with it starts nothing, and gives the same. */
  id?: string | undefined;
};

/** The options of `jobs.start`: a prompt, its checks and limits, and how its thread is made. */
export type IStartJobOptions = IWorkOptions<'job'> & Pick<IWork<'job'>, 'outputSchema'>;

/** The options of `jobs.startComparison`: those of a job, and the agents that each get it. */
export type IStartComparisonOptions = IWorkOptions<'comparison'> & Pick<IWork<'comparison'>, 'outputSchema'>;

/** The options of `jobs.startBatch`: a backlog, its budget, and what applies to each of its jobs. */
export type IStartBatchOptions = IWorkOptions<'batch'>;

/** The options of `jobs.startPlan`: an approved plan's directory, and the checks of each milestone. */
export type IStartPlanOptions = IWorkOptions<'plan'> & Pick<IWork<'plan'>, 'outputSchema'>;

/** A job or a batch that has just been started. `warning` says what was left out of the configuration for lack of trust. */
export type IStarted<Started> = Started & Pick<IStartedWork, 'warning'>;

/** How long to wait for a job or a batch. */
export interface IJobWaitOptions {
  /** After this long, it is given as it stands. The work goes on. */
  timeoutMs?: number | undefined;
}

/**
 * Starts and follows jobs, which the controller carries through whether or not your program still runs. A job or a batch is named by
 * its name, its ID or the start of that. It is a client's `jobs`.
 *
 * @example
 * const { id } = await hq.jobs.start({ prompt: 'Fix the build', checks: ['npm test'], limits: { maxTokens: 2_000_000 } });
 * const { state, reason } = await hq.jobs.wait(id);
 */
export class Jobs {
  readonly #channel: Channel;
  readonly #resolveWorkspace: (path?: string) => string;

  constructor(channel: Channel, resolveWorkspace: (path?: string) => string) {
    this.#channel = channel;
    this.#resolveWorkspace = resolveWorkspace;
  }

  /** Records a job, and resolves without waiting for it. */
  async start({ id, workspaceRoot, ...work }: IStartJobOptions): Promise<IStarted<IJob>> {
    const { job, warning } = await this.#start(id, workspaceRoot, { ...work, kind: 'job' });
    return { ...(job as IJob), warning };
  }

  /** Records a job that carries out an approved plan, or joins the one that is doing so. */
  async startPlan({ id, workspaceRoot, directory, ...work }: IStartPlanOptions): Promise<IJob> {
    return (
      await this.#start(id, workspaceRoot, { ...work, directory: this.#resolveWorkspace(directory), kind: 'plan' })
    ).job as IJob;
  }

  /** Records a job for each entry of a backlog. With the `name` or the `source` of an earlier batch, only for what is new or did not pass. */
  async startBatch({ id, workspaceRoot, ...work }: IStartBatchOptions): Promise<IStarted<IBatch>> {
    const { batch, warning } = await this.#start(id, workspaceRoot, { ...work, kind: 'batch' });
    return { ...(batch as IBatch), warning };
  }

  /** Says what `startBatch` would do with each entry, and starts nothing. */
  previewBatch({ id: _id, workspaceRoot, ...work }: IStartBatchOptions): Promise<IHqResult<'batch-preview'>> {
    return this.#channel.read({
      kind: 'batch-preview',
      workspaceRoot: this.#resolveWorkspace(workspaceRoot),
      work: { ...work, kind: 'batch' },
    });
  }

  /** Records the same job for each of several agents, each in a worktree. */
  async startComparison({ id, workspaceRoot, ...work }: IStartComparisonOptions): Promise<IStarted<IBatch>> {
    const { batch, warning } = await this.#start(id, workspaceRoot, { ...work, kind: 'comparison' });
    return { ...(batch as IBatch), warning };
  }

  /** Reads a job, with its prompt. */
  get(job: string): Promise<IHqResult<'job'>> {
    return this.#channel.read({ kind: 'job', job });
  }

  /** Lists jobs, newest first. */
  list(filter: Pick<IHqRequest<'jobs'>, 'batch' | 'states'> = {}): Promise<IJob[]> {
    return this.#channel.readAll((cursor) => this.#channel.read({ ...filter, kind: 'jobs', cursor }));
  }

  /** Waits until a job has ended, or its agent waits for a person. */
  wait(job: string, options: IJobWaitOptions = {}): Promise<IJob> {
    const read = (timeoutMs: number, earlier?: IJob): Promise<IJob> =>
      this.#channel.read({ kind: 'job-wait', job: earlier?.id ?? job, timeoutMs });
    return readUntil(read, (each) => hasJobEnded(each) || waitsForPerson(each), options);
  }

  /** Stops a job, and resolves once it has ended. What its agent has done stays. */
  async cancel(job: string): Promise<IJob> {
    const { id } = await this.#channel.read({ kind: 'job-cancel', job });
    return readUntil((timeoutMs) => this.#channel.read({ kind: 'job-wait', job: id, timeoutMs }), hasJobEnded, {});
  }

  /** Runs a job again that did not pass, in the same thread, with its retries and limits afresh. */
  retry(
    job: string,
    { id = crypto.randomUUID(), ...changes }: Partial<Omit<IHqRequest<'job-retry'>, 'kind' | 'job'>> = {},
  ): Promise<IJob> {
    return this.#channel.read({ ...changes, kind: 'job-retry', id, job });
  }

  /** Reads a batch or a comparison. */
  getBatch(batch: string): Promise<IBatch> {
    return this.#channel.read({ kind: 'batch-status', batch });
  }

  /** Lists batches and comparisons, newest first. */
  listBatches(): Promise<IBatch[]> {
    return this.#channel.readAll((cursor) => this.#channel.read({ kind: 'batches', cursor }));
  }

  /** Waits until every job of a batch has ended. */
  waitForBatch(batch: string, options: IJobWaitOptions = {}): Promise<IBatch> {
    return readUntil(
      (timeoutMs) => this.#channel.read({ kind: 'batch-wait', batch, timeoutMs }),
      ({ endedAt }) => endedAt !== null,
      options,
    );
  }

  /** Has the jobs of a batch stop or, with none named, every job. Resolves to their number, without waiting for their ends. */
  async cancelAll(batch?: string): Promise<number> {
    return (await this.#channel.read({ kind: 'batch-cancel', batch })).count;
  }

  /** Sets the checks, changes, time and cost of a comparison's jobs side by side. The latest comparison unless one is named. */
  compare(batch?: string): Promise<IComparison> {
    return this.#channel.read({ kind: 'compare', batch });
  }

  /** Merges one job's work of a comparison, and clears the others' worktrees, whose work is kept on branches. */
  pick(
    job: string,
    { id = crypto.randomUUID(), ...merge }: Partial<Omit<IHqRequest<'pick'>, 'kind' | 'job'>> = {},
  ): Promise<IPick> {
    return this.#channel.read({ ...merge, kind: 'pick', id, job });
  }

  /** Says what passed, failed, waits and cost, since a day ago unless set. */
  report({ since }: { since?: number | undefined } = {}): Promise<IJobReport> {
    return this.#channel.read({ kind: 'report', since });
  }

  #start(id: string | undefined, workspaceRoot: string | undefined, work: IWork): Promise<IStartedWork> {
    return this.#channel.read({
      kind: 'job-start',
      id: id ?? crypto.randomUUID(),
      workspaceRoot: this.#resolveWorkspace(workspaceRoot),
      work,
    });
  }
}

async function readUntil<Value>(
  read: (timeoutMs: number, earlier?: Value) => Promise<Value>,
  isDone: (value: Value) => boolean,
  { timeoutMs }: IJobWaitOptions,
): Promise<Value> {
  const timer = startTimeout(timeoutMs, ignore);
  try {
    let value: Value | undefined;
    do value = await read(Math.ceil(Math.max(0, Math.min(timer.remainingMs, LIMITS.waitMs))), value);
    while (!isDone(value) && timer.remainingMs > 0);
    return value;
  } finally {
    timer.clear();
  }
}
