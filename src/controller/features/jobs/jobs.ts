import { deferred, ignore, Lanes, onAbort } from '../../../shared/base/async.ts';
import { HqError } from '../../../shared/base/errors.ts';
import type { IHandlers, IHqRequest, IHqResult } from '../../contracts/commands.ts';
import type { IHqEvent } from '../../contracts/events/events.ts';
import type { IStartedWork, JOB_COMMANDS } from '../../contracts/jobs/commands.ts';
import { hasJobEnded, waitsForPerson } from '../../contracts/jobs/job-state.ts';
import type { IBacklogEntry, IBatch, IJob } from '../../contracts/jobs/jobs.ts';
import type { IWork } from '../../contracts/jobs/options.ts';
import { LIMITS } from '../../contracts/limits.ts';
import type { IInboxPart } from '../../core/index.ts';
import { digestCommand, type IActionGate, type IFeature } from '../../core/index.ts';
import { JobEngine } from './engine.ts';
import { limitsSpending } from './limits.ts';
import type { IUnrecordedWork } from './prepare.ts';
import type { IJobServices } from './services.ts';
import type { IAgentOption } from './store/records.ts';

const DAY_MS = 86_400_000;

/** Jobs, batches and comparisons, as a feature of the controller. */
export class Jobs implements IFeature {
  readonly handlers: Pick<IHandlers, keyof typeof JOB_COMMANDS> = {
    'job-start': (request) => this.#start(request),
    'batch-preview': (request) => this.#preview(request),
    jobs: (request) => this.#services.store.call('listJobs', { ...request, now: this.#now }),
    job: ({ job }) => this.#services.store.call('readJob', { job, now: this.#now }),
    'job-wait': async ({ job, timeoutMs }, signal) => {
      const { id } = await this.#read(job);
      const isAbout = (event: IHqEvent): boolean =>
        event.type === 'job-updated' ? event.jobId === id : event.type === 'batch-updated';
      return this.#waitFor(
        () => this.#read(id),
        (each) => hasJobEnded(each) || waitsForPerson(each),
        isAbout,
        timeoutMs,
        signal,
      );
    },
    'job-output': async ({ job, after = 0 }) => this.#engine.readOutput((await this.#read(job)).id, after),
    'job-cancel': async ({ job }) =>
      this.#read(await this.#services.bus.committed(this.#services.store.call('cancelJob', { job, now: this.#now }))),
    'job-retry': (request) => this.#retry(request),
    batches: (request) => this.#services.store.call('listBatches', request),
    'batch-status': ({ batch }) => this.#services.store.call('readBatch', batch),
    'batch-wait': ({ batch, timeoutMs }, signal) => this.#waitForBatch(batch, timeoutMs, signal),
    'batch-cancel': async ({ batch }) => ({
      count: await this.#services.bus.committed(this.#services.store.call('cancelJobs', { batch, now: this.#now })),
    }),
    compare: async ({ batch }) => (await import('./comparing.ts')).compare(this.#services, batch),
    pick: async (request) => {
      const { pick } = await import('./comparing.ts');
      return this.#picks.run('', () => pick(this.#services, request, (batchId) => this.#waitForBatch(batchId)));
    },
    report: ({ since = this.#now - DAY_MS }) => this.#services.store.call('readReport', { since, now: this.#now }),
  };
  readonly gate: IActionGate = {
    beforeModelRequest: (threadId) =>
      this.#services.bus.committed(this.#services.store.call('enforceLimits', { threadId, now: this.#now })),
  };
  readonly #services: IJobServices;
  readonly #engine: JobEngine;
  readonly #picks = new Lanes();

  constructor(services: IJobServices) {
    this.#services = services;
    this.#engine = new JobEngine(services);
    services.storedEnvironments.keepThoseOf(() => services.store.call('listJobEnvironments', undefined));
  }

  start(): Promise<void> {
    return this.#engine.start();
  }

  inbox(): Promise<IInboxPart> {
    return this.#services.store.call('readJobInbox', this.#now);
  }

  hasWork(): boolean {
    return this.#engine.isBusy;
  }

  prune(before: number): Promise<void> {
    return this.#services.store.call('pruneJobs', before);
  }

  stop(): Promise<void> {
    return this.#engine.stop();
  }

  /** Checks some work in the environment of the present client, and gives the jobs that it would become. */
  async prepare(workspaceRoot: string, work: IWork): Promise<IUnrecordedWork> {
    return (await import('./prepare.ts')).prepareWork(this.#services, workspaceRoot, work);
  }

  get #now(): number {
    return this.#services.clock.now();
  }

  async #read(job: string): Promise<IJob> {
    const { prompt: _prompt, ...rest } = await this.#services.store.call('readJob', { job, now: this.#now });
    return rest;
  }

  async #start(request: IHqRequest<'job-start'>): Promise<IStartedWork> {
    const { store, bus, registry, storedEnvironments } = this.#services;
    const identity = { id: request.id, digest: digestCommand(store.actionKey, request) };
    let ids = await store.call('findEarlierWork', identity);
    const prepared = ids ? null : await this.prepare(request.workspaceRoot, request.work);
    if (prepared)
      ids = await storedEnvironments.use(registry.environments.client, (environmentKey) =>
        bus.committed(store.call('startWork', { identity, work: { ...prepared, environmentKey }, now: this.#now })),
      );
    return {
      job: ids?.jobId ? await this.#read(ids.jobId) : null,
      batch: ids?.batchId ? await store.call('readBatch', ids.batchId) : null,
      warning: prepared?.warning ?? null,
    };
  }

  async #preview({ workspaceRoot, work }: IHqRequest<'batch-preview'>): Promise<IHqResult<'batch-preview'>> {
    const prepared = await this.prepare(workspaceRoot, work);
    const { name, actions } = await this.#services.store.call('previewWork', { ...prepared, environmentKey: null });
    const entries = prepared.drafts.map(({ name, spec, needs, checks, limits, agents }, at): IBacklogEntry => {
      const { provider, account, model } = agents[0] as IAgentOption;
      return {
        name,
        line: prepared.lines[at] ?? 0,
        prompt: spec.prompt ?? '',
        needs,
        checks,
        limits,
        agent: { provider, account, model },
        action: actions[at] ?? 'run',
      };
    });
    return { name, entries: entries.sort((a, b) => a.line - b.line) };
  }

  async #retry(request: IHqRequest<'job-retry'>): Promise<IJob> {
    const { store, bus, registry, storedEnvironments } = this.#services;
    const { id, job, limits, rules } = request;
    const identity = { id, digest: digestCommand(store.actionKey, request) };
    if (limitsSpending(limits)) {
      const { job: record } = await store.call('readJobWithBatch', (await this.#read(job)).id);
      await (await import('./prepare.ts')).requireMeasurable(this.#services, record, limits);
    }
    return this.#read(
      await storedEnvironments.use(registry.environments.client, (environmentKey) =>
        bus.committed(store.call('restartJob', { identity, job, limits, rules, environmentKey, now: this.#now })),
      ),
    );
  }

  #waitForBatch(batch: string, timeoutMs?: number, signal?: AbortSignal): Promise<IBatch> {
    const read = (): Promise<IBatch> => this.#services.store.call('readBatch', batch);
    return this.#waitFor(
      read,
      ({ endedAt }) => endedAt !== null,
      ({ type }) => type === 'batch-updated',
      timeoutMs,
      signal,
    );
  }

  /** Reads a value again after each event about it. On a timeout, it returns the value as it then stands. */
  async #waitFor<Value>(
    read: () => Promise<Value>,
    isDone: (value: Value) => boolean,
    isAbout: (event: IHqEvent) => boolean,
    timeoutMs: number = LIMITS.waitMs,
    signal?: AbortSignal,
  ): Promise<Value> {
    let news = deferred();
    let isOver = false;
    const end = (): void => {
      isOver = true;
      news.resolve();
    };
    const stopListening = this.#services.bus.listen({
      event: (event) => void (isAbout(event) && news.resolve()),
      closed: (): void =>
        news.reject(
          new HqError('JG_AGENT_HQ_UNAVAILABLE', 'The controller has stopped. Its jobs go on when it next starts.'),
        ),
    });
    const stopWatching = onAbort(signal, end);
    const timer = setTimeout(end, timeoutMs);
    try {
      for (;;) {
        news = deferred();
        news.promise.catch(ignore);
        const value = await read();
        if (isOver || isDone(value)) return value;
        await news.promise;
      }
    } finally {
      stopListening();
      stopWatching();
      clearTimeout(timer);
    }
  }
}
