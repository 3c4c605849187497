import { existsSync, rmSync } from 'node:fs';
import { hasErrorCode, invalidRequest, toHqError } from '../../../shared/base/errors.ts';
import { writePrivateFile } from '../../../shared/node/files.ts';
import type { IHandlers, IHqRequest } from '../../contracts/commands.ts';
import { ACTIVE_STATES } from '../../contracts/jobs/job-state.ts';
import type { IWork } from '../../contracts/jobs/options.ts';
import type { ISchedule, SCHEDULE_COMMANDS } from '../../contracts/jobs/schedules.ts';
import { BackgroundLoop, digestCommand, type ICore, type IFeature, sealSetup, unsealSetup } from '../../core/index.ts';
import { statePaths } from '../../system/state-root.ts';
import type { Jobs } from '../jobs/index.ts';
import type { IPreparedWork } from '../jobs/store.ts';
import type { IDueRun, IScheduleState, SCHEDULE_STORE } from './store.ts';
import { isUnderWay } from './store.ts';

/** With a service to start it again, an idle controller stays only for work that is due this soon. */
const SOON_MS = 5 * 60_000;

type IScheduleServices = ICore<typeof SCHEDULE_STORE.operations> & { jobs: Jobs };

/** Schedules, as a feature of the controller. */
export class Schedules implements IFeature {
  readonly handlers: Pick<IHandlers, keyof typeof SCHEDULE_COMMANDS> = {
    schedules: async () => ({
      data: (await this.#services.store.call('listSchedules', undefined)).map((each) => this.#view(each)),
    }),
    'schedule-add': async (request) =>
      this.#view(await this.#services.store.call('findSchedule', await this.#add(request))),
    'schedule-pause': async (request) => this.#view(await this.#pause(request)),
    'schedule-remove': async ({ schedule }) => {
      const removed = await this.#services.bus.committed(this.#services.store.call('removeSchedule', schedule));
      await this.#services.storedEnvironments.dropUnused();
      return this.#view(removed);
    },
    'schedule-run': async (request) => this.#view(await this.#runNow(request)),
  };
  readonly #services: IScheduleServices;
  readonly #loop: BackgroundLoop;
  #nextAt: number | null = null;
  /** What the file `due` says. Undefined until this controller has written it. */
  #written: number | null | undefined;

  constructor(services: IScheduleServices) {
    const { store, storedEnvironments, bus } = services;
    this.#services = services;
    this.#loop = new BackgroundLoop(services, 'Running schedules', () => this.#pass());
    storedEnvironments.keepThoseOf(async () =>
      (await store.call('listSchedules', undefined)).flatMap(({ environmentKey }) => environmentKey ?? []),
    );
    bus.listen({
      event: (event): void => {
        const isStartOrEnd = event.type === 'job-updated' && !ACTIVE_STATES.includes(event.state);
        if (isStartOrEnd || event.type === 'batch-updated' || event.type === 'schedule-updated') this.#loop.wake();
      },
    });
  }

  async start(): Promise<void> {
    this.#loop.wake();
  }

  hasWork(): boolean {
    return this.#nextAt !== null && (!this.#hasService() || this.#nextAt < this.#services.clock.now() + SOON_MS);
  }

  stop(): Promise<void> {
    return this.#loop.stop();
  }

  #hasService(): boolean {
    return existsSync(statePaths(this.#services.stateRoot).service);
  }

  #view({ work: _work, environmentKey: _key, takenUntil: _takenUntil, ...schedule }: IScheduleState): ISchedule {
    return { ...schedule, hasService: this.#hasService() };
  }

  async #add(request: IHqRequest<'schedule-add'>): Promise<string> {
    const { store, bus, clock, jobs, registry, storedEnvironments } = this.#services;
    const { id, at, cron = null, name, work, timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone } = request;
    const identity = { id, digest: digestCommand(store.actionKey, request) };
    const earlier = await store.call('findEarlierSchedule', identity);
    if (earlier) return earlier;
    if ((cron === null) === (at === undefined))
      throw invalidRequest('A schedule takes a cron expression or one time, and not both.');
    const { firstTimeOfCron, timeOf } = await import('./times.ts');
    const now = clock.now();
    const nextAt = cron === null ? timeOf(at ?? '', timeZone, now) : firstTimeOfCron(cron, timeZone, now);
    const { workspaceRoot, batch, drafts } = await jobs.prepare(request.workspaceRoot, work);
    const title = batch?.source ?? drafts[0]?.title ?? '';
    const fields = {
      id,
      name: name ?? batch?.name ?? drafts[0]?.name ?? 'schedule',
      title,
      workspaceRoot,
      cron,
      timeZone,
      nextAt,
    };
    const fresh = {
      isPaused: false,
      runCount: 0,
      last: null,
      takenUntil: now,
      createdAt: now,
      work: sealSetup(store.actionKey, work),
    };
    return storedEnvironments.use(registry.environments.client, (environmentKey) =>
      bus.committed(
        store.call('addSchedule', {
          identity,
          isNamed: name !== undefined,
          record: { ...fields, ...fresh, environmentKey },
        }),
      ),
    );
  }

  async #pause({ schedule, isPaused = true }: IHqRequest<'schedule-pause'>): Promise<IScheduleState> {
    const record = await this.#services.store.call('findSchedule', schedule);
    const nextAt =
      isPaused || record.cron === null ? record.nextAt : await this.#timeAfter(record, this.#services.clock.now());
    return this.#services.bus.committed(
      this.#services.store.call('pauseSchedule', { id: record.id, isPaused, nextAt }),
    );
  }

  async #runNow(request: IHqRequest<'schedule-run'>): Promise<IScheduleState> {
    const { store, bus, clock } = this.#services;
    const record = await store.call('findSchedule', request.schedule);
    const identity = { id: request.id, digest: digestCommand(store.actionKey, request) };
    if (await store.call('findEarlierSchedule', identity)) return record;
    return bus.committed(
      store.call('runSchedule', { identity, id: record.id, work: await this.#prepare(record), now: clock.now() }),
    );
  }

  async #timeAfter({ cron, timeZone, takenUntil }: IScheduleState, time: number): Promise<number | null> {
    return cron === null ? null : (await import('./times.ts')).nextTime(cron, timeZone, Math.max(time, takenUntil));
  }

  async #prepare({ work, workspaceRoot, environmentKey }: IScheduleState): Promise<IPreparedWork> {
    const { store, jobs, registry, storedEnvironments } = this.#services;
    const unsealed = { ...work, ...unsealSetup(store.actionKey, work) } as IWork;
    const prepared = await registry.environments.as(storedEnvironments.load(environmentKey), () =>
      jobs.prepare(workspaceRoot, unsealed),
    );
    return { ...prepared, environmentKey };
  }

  async #take(record: IScheduleState, dueAt: number): Promise<void> {
    const { store, bus, clock } = this.#services;
    const take = async (work: IDueRun['work']): Promise<void> => {
      const now = clock.now();
      // The clock may have been set back while the work was prepared.
      if (now < dueAt) return;
      await bus.committed(
        store.call('takeDueTime', {
          id: record.id,
          dueAt,
          now,
          work,
          nextAt: await this.#timeAfter(record, Math.max(dueAt, now)),
        }),
      );
    };
    await this.#prepare(record)
      .then(take)
      .catch((error: unknown): Promise<void> => {
        if (hasErrorCode(error, 'JG_AGENT_HQ_RUNTIME_NOT_RUNNING', 'JG_AGENT_HQ_STORE_FAILED')) throw error;
        return take(toHqError(error).message);
      });
  }

  /** Starts what is due, and returns when more will be. A time that waits for the last run is looked at again when that ends. */
  async #pass(): Promise<number | null> {
    const { store, clock } = this.#services;
    const active = (await store.call('listSchedules', undefined)).filter(
      ({ isPaused, nextAt }) => !isPaused && nextAt !== null,
    );
    const timesOf = (schedules: IScheduleState[]): number | null =>
      schedules.length > 0 ? Math.min(...schedules.map(({ nextAt }) => nextAt ?? 0)) : null;
    this.#nextAt = timesOf(active);
    this.#noteDue((await store.call('hasOpenJobs', undefined)) ? 0 : this.#nextAt);
    const free = active.filter((each) => !isUnderWay(each));
    for (const record of free)
      if (record.nextAt !== null && record.nextAt <= clock.now()) await this.#take(record, record.nextAt);
    return timesOf(free);
  }

  /** Tells the service, which cannot open the database, from when the controller is needed. */
  #noteDue(time: number | null): void {
    if (time === this.#written) return;
    const { due } = statePaths(this.#services.stateRoot);
    if (time === null) rmSync(due, { force: true });
    else writePrivateFile(due, `${time}\n`, { isDurable: true });
    this.#written = time;
  }
}
