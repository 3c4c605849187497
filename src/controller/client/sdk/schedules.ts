import type { IHqRequest } from '../../contracts/commands.ts';
import type { ISchedule } from '../../contracts/jobs/schedules.ts';
import type { Channel } from './channel.ts';

/** The options of `schedules.add`: `cron` or `at`, and the work, whose `kind` is `job`, `batch` or `comparison`. */
export type IAddScheduleOptions = Omit<IHqRequest<'schedule-add'>, 'kind' | 'id' | 'workspaceRoot'> &
  Partial<Pick<IHqRequest<'schedule-add'>, 'id' | 'workspaceRoot'>>;

/**
 * Starts jobs at set times. A schedule is named by its name or its ID. It is a client's `schedules`.
 *
 * @example
 * const work = { kind: 'job', prompt: 'Update the dependencies', checks: ['npm test'], worktree: true } as const;
 * const { nextAt } = await hq.schedules.add({ cron: '0 2 * * 1', timeZone: 'Europe/Berlin', work });
 */
export class Schedules {
  readonly #channel: Channel;
  readonly #resolveWorkspace: (path?: string) => string;

  constructor(channel: Channel, resolveWorkspace: (path?: string) => string) {
    this.#channel = channel;
    this.#resolveWorkspace = resolveWorkspace;
  }

  /** Checks the work, and records the schedule. Its time zone is this program's unless set. */
  add({
    id = crypto.randomUUID(),
    workspaceRoot,
    timeZone = Intl.DateTimeFormat().resolvedOptions().timeZone,
    ...options
  }: IAddScheduleOptions): Promise<ISchedule> {
    return this.#channel.read({
      ...options,
      kind: 'schedule-add',
      id,
      timeZone,
      workspaceRoot: this.#resolveWorkspace(workspaceRoot),
    });
  }

  /** Lists the schedules, oldest first. */
  async list(): Promise<ISchedule[]> {
    return (await this.#channel.read({ kind: 'schedules' })).data;
  }

  /** Keeps a schedule from running until `resume`. */
  pause(schedule: string): Promise<ISchedule> {
    return this.#channel.read({ kind: 'schedule-pause', schedule });
  }

  /** Lets a paused schedule go on from its next time. */
  resume(schedule: string): Promise<ISchedule> {
    return this.#channel.read({ kind: 'schedule-pause', schedule, isPaused: false });
  }

  /** Removes a schedule. A run that has begun goes on. */
  remove(schedule: string): Promise<ISchedule> {
    return this.#channel.read({ kind: 'schedule-remove', schedule });
  }

  /** Starts a schedule's work now. It throws if the last run has not ended. */
  run(schedule: string, { id = crypto.randomUUID() }: { id?: string | undefined } = {}): Promise<ISchedule> {
    return this.#channel.read({ kind: 'schedule-run', id, schedule });
  }
}
