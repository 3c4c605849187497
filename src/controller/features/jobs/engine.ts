import { ignore, Lanes } from '../../../shared/base/async.ts';
import { keepRecent } from '../../../shared/base/recent.ts';
import type { IJobOutput } from '../../contracts/jobs/commands.ts';
import { JOB_LIMITS } from '../../contracts/limits.ts';
import { BackgroundLoop } from '../../core/index.ts';
import { deadlineOf } from './limits.ts';
import type { CheckOutput } from './run/checks.ts';
import type { JobRun } from './run/job-run.ts';
import type { IJobServices } from './services.ts';
import type { IJobRecord } from './store/records.ts';

/** How often the time of running jobs is saved, and how long a job pauses after an error that will pass. */
const HEARTBEAT_MS = 5000;

/** Gives jobs their places, starts a runner for each, and tells it when its job has to stop. */
export class JobEngine {
  readonly #services: IJobServices;
  readonly #loop: BackgroundLoop;
  readonly #runs = new Map<string, { run: JobRun; done: Promise<void> }>();
  /** The checks' output of the jobs that ended last, for a watcher that has not read all of it. */
  readonly #lastOutputs = new Map<string, CheckOutput>();
  readonly #lanes = new Lanes();
  /** The jobs that an earlier controller had begun. */
  #recovered = new Set<string>();
  #countedAt = 0;
  #isBusy = false;

  constructor(services: IJobServices) {
    this.#services = services;
    this.#loop = new BackgroundLoop(services, 'Running jobs', (leaving) => this.#pass(leaving));
    services.bus.listen({
      event: ({ type }): void => {
        if (type === 'job-updated' || type === 'batch-updated') this.#wake();
      },
    });
  }

  get isBusy(): boolean {
    return this.#isBusy;
  }

  async start(): Promise<void> {
    const { activeIds, hasOpenJobs } = await this.#services.store.call('recoverJobs', this.#services.clock.now());
    this.#recovered = new Set(activeIds);
    if (hasOpenJobs) this.#wake();
  }

  readOutput(jobId: string, after: number): IJobOutput {
    return (
      this.#runs.get(jobId)?.run.output.read(after) ??
      this.#lastOutputs.get(jobId)?.read(after) ?? { command: null, text: '', end: after }
    );
  }

  async stop(): Promise<void> {
    await this.#loop.stop();
    await Promise.all([...this.#runs.values()].map(({ done }) => done));
    if (this.#isBusy) await this.#services.store.call('countJobTime', this.#services.clock.now()).catch(ignore);
  }

  #wake(): void {
    this.#isBusy = true;
    this.#loop.wake();
  }

  async #pass(leaving: AbortSignal): Promise<number | null> {
    const { store, bus, clock } = this.#services;
    const now = clock.now();
    if (Math.abs(now - this.#countedAt) >= HEARTBEAT_MS && this.#runs.size > 0) {
      await store.call('countJobTime', now);
      this.#countedAt = now;
    }
    const known = new Set(this.#runs.keys());
    const active = await bus.committed(store.call('placeJobs', now));
    this.#isBusy = active.length > 0;
    let dueAt = now + HEARTBEAT_MS;
    for (const subject of active) {
      const { job, batch } = subject;
      const deadline = deadlineOf(job, batch);
      if (deadline > now) dueAt = Math.min(dueAt, deadline);
      else if (!job.internal.stop) await bus.committed(store.call('enforceLimits', { jobId: job.id, now }));
      // A runner that has ended since the jobs were read has ended its job too, or else wakes the loop again.
      if (!known.has(job.id) && !leaving.aborted) await this.#launch(job, leaving);
      this.#runs.get(job.id)?.run.notice(subject);
    }
    return active.length > 0 ? dueAt : null;
  }

  async #launch(job: IJobRecord, leaving: AbortSignal): Promise<void> {
    const { registry, storedEnvironments, clock, log } = this.#services;
    const [{ JobRun }, { runJob }] = await Promise.all([import('./run/job-run.ts'), import('./run/run-job.ts')]);
    const run = new JobRun(this.#services, job.id, leaving, this.#lanes);
    const isRecovered = this.#recovered.delete(job.id);
    const done = registry.environments
      .as(storedEnvironments.load(job.internal.environmentKey), () => runJob(run, job, isRecovered))
      .catch(async (error: unknown): Promise<void> => {
        if (!leaving.aborted) log(`Job ${job.name} could not take its next step`, error);
        await clock.until(clock.now() + HEARTBEAT_MS, leaving);
      })
      .then((): void => {
        this.#runs.delete(job.id);
        keepRecent(this.#lastOutputs, job.id, run.output, JOB_LIMITS.running);
        this.#loop.wake();
      });
    this.#runs.set(job.id, { run, done });
  }
}
